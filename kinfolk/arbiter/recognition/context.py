"""The prior of who speaks, from what the room knows.

Each weight is the odds that somebody gives an utterance, against a stranger out of view. With no
context those strangers weigh 1, and so do all the members together.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from kinfolk.arbiter.recognition.scoring import log_prior
from kinfolk.values import Track, Verdict

Shares: TypeAlias = dict[str | None, float]
"""By a member's id. None stands for everybody else."""


@dataclass(frozen=True)
class ContextParameters:
    in_view: float = 6.0
    """Of one who is in view. Raising it gives their name to more voices from out of view."""
    nearby: float = 1.0
    """Of one who is present, but out of view just now."""
    spoke: float = 1.0
    """Of a member who has just spoken, and of each such turn of a stranger."""
    spoke_fades_s: float = 30.0
    """The time in which that falls to a third."""
    most_unknown: float = 8.0
    """Of a screen that plays, or of endless unknown talk. Raising it names fewer members then."""
    unclear_face: float = 0.5
    """The chance that a turned or covered face tells nothing of whose it is."""
    misnamed: float = 0.03
    """The least chance that a name which is not sure is on a stranger's face."""
    misnamed_sure: float = 0.003
    """The same for a sure one. Lowering it lets lips overrule a voice that is less alike."""


@dataclass(frozen=True)
class Occupant:
    """Somebody in view, as their body knows them."""

    person_id: str | None
    face_id: int | None = None
    is_stranger: bool = False


@dataclass(frozen=True)
class Context:
    in_view: Sequence[Occupant] = ()
    nearby: Collection[str | None] = ()
    spoke: Sequence[tuple[str | None, float]] = ()
    """Who spoke, and how many seconds ago."""
    screen_plays: bool = False
    parameters: ContextParameters = field(default_factory=ContextParameters)

    @property
    def unseen_strangers(self) -> float:
        """Their weight: 1, and more while a television or a visitor is heard."""
        most = self.parameters.most_unknown
        return 1 + (most if self.screen_plays else min(self._spoken(None), most))

    def name_on(self, track: Track) -> str | None:
        """Return the name of the body that shows this face."""
        return next((one.person_id for one in self.in_view if one.face_id == track.id), None)

    def weigh(
        self, members: Collection[str], faces: Mapping[Track, Verdict], lips: Mapping[Track, float]
    ) -> Shares:
        """`members` are those who have a voice. `lips` is the evidence that each face spoke."""
        parameters, unseen = self.parameters, math.exp(log_prior(len(members)))
        names = {track: face.person_id or self.name_on(track) for track, face in faces.items()}
        face_ids, named = {track.id for track in faces}, set(names.values()) - {None}
        bodies = [o for o in self.in_view if o.face_id not in face_ids and o.person_id not in named]
        named |= {body.person_id for body in bodies}
        absent = [member for member in members if member not in named]
        anybody: Shares = {None: 0.5, **dict.fromkeys(absent, unseen / 2)}

        weights: Shares = defaultdict(float, {None: self.unseen_strangers})

        def add(weight: float, whose: Shares) -> None:
            for id, share in whose.items():
                weights[id if id in members else None] += weight * share

        for member in absent:
            weights[member] = unseen + parameters.spoke * min(self._spoken(member), 1)
        for id in set(self.nearby) - (named - {None}):
            add(parameters.nearby, {id: 1})
        for body in bodies:
            is_known = body.person_id or body.is_stranger
            add(parameters.in_view, {body.person_id: 1} if is_known else anybody)
        for name in set(names.values()) - {None}:  # A broken track has several parts.
            parts = [track for track in faces if names[track] == name]
            weight = parameters.in_view * math.exp(sum(lips.get(track, 0) for track in parts))
            sureness = max(self._sureness(faces[track]) for track in parts)
            add(weight, {name: sureness, None: 1 - sureness})
        for track in (track for track in faces if names[track] is None):
            whose = self._whose(track, faces[track], anybody)
            add(parameters.in_view * math.exp(lips.get(track, 0)), whose)
        return weights

    def _spoken(self, person_id: str | None) -> float:
        fades_s = self.parameters.spoke_fades_s
        return sum(math.exp(-ago_s / fades_s) for id, ago_s in self.spoke if id == person_id)

    def _sureness(self, face: Verdict) -> float:
        """Lips that follow the speech only say that it is this face's, which may be misnamed."""
        parameters = self.parameters
        if face.sure:
            return 1 - parameters.misnamed_sure
        return min(face.confidence if face.person_id else 1, 1 - parameters.misnamed)

    def _whose(self, track: Track, face: Verdict, anybody: Shares) -> Shares:
        """A member who has no face sample is a stranger to the faces' gallery."""
        faceless: Shares = {
            id: 2 * x for id, x in anybody.items() if id and id not in face.log_odds
        }
        odds: Shares = {id: math.exp(x) for id, x in face.log_odds.items()}
        odds |= {**faceless, None: 1.0}
        is_clear = not face.poor and any(look.frontal and not look.flaws for look in track.looks)
        doubt, total = 0 if is_clear else self.parameters.unclear_face, sum(odds.values())
        return {id: (1 - doubt) * x / total + doubt * anybody.get(id, 0) for id, x in odds.items()}


NO_CONTEXT = Context()
