"""A name stays with a body, through the faces that it shows and while it shows none."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinfolk.arbiter.recognition.context import Occupant
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.vectors import pooled, unit
from kinfolk.pipeline.naming import NamedFace
from kinfolk.sensing.skips import SkipReason
from kinfolk.values import Body, Box, Look, Track, Vector, Verdict
from kinfolk.words import Flaw, Modality

_MISSING_S = 120.0
_NOBODY = SkipReason.STILL, SkipReason.DOUBTFUL


@dataclass(frozen=True)
class PersonParameters:
    """A *clear* look is frontal and has no flaw."""

    stranger_looks: float = 3
    """Clear looks before somebody is a stranger. Raising it delays the notice."""
    stranger_after_s: float = 2.0
    """A member who walks in is often unknown at first. Raising it delays the notice."""
    look_alike_times: float = 2
    """How many times more looks a face gets that is somewhat like a member's."""
    likely_member: float = 0.5
    """From this confidence a nameless face is no stranger. Lowering it hides more look-alikes."""
    flawed_weight: float = 0.25
    """Of a frontal look that is small or blurred. Raising it calls members strangers."""
    pooled_looks: int = 6
    """Before their mean may give a name. Lowering it names more strangers."""
    firm_looks: int = 3
    """Flawless ones of a profile, for its name to outlast it. Lowering it prolongs wrong names."""
    refuting_looks: float = 1
    """Clear looks unlike the member that take a body's name. Raising it prolongs a wrong name."""


@dataclass(frozen=True, eq=False)
class PersonTrack:
    """One person in view, as they stand now."""

    id: int
    box: Box
    verdict: Verdict
    face: Track | None = None
    """If one shows just now."""
    is_stranger: bool = False
    """Their face has had a fair chance, and is no member's."""
    is_tangled: bool = False
    """They are passing somebody, so for now the box may be the other's."""

    @property
    def is_listed(self) -> bool:
        """Whether they have a stay. Anybody else is only occupancy."""
        return self.verdict.person_id is not None or self.is_stranger

    @property
    def occupant(self) -> Occupant:
        return Occupant(
            self.verdict.person_id, self.face.id if self.face else None, self.is_stranger
        )


@dataclass(eq=False)
class _Evidence:
    """What one body has shown, over all its faces."""

    verdict: Verdict = field(default_factory=Verdict)
    is_firm: bool = False
    """The name rests on enough to outlast the face that gave it."""
    was_sure: bool = False
    """So a face that is then only a little like the member is more likely spoilt than another's."""
    total: Vector | None = None
    """The sum of the frontal looks' embeddings."""
    looks: int = 0
    weight: float = 0.0
    """The same looks, as so many clear ones."""
    first_s: float = math.inf
    latest_s: float = -math.inf
    pooled: Verdict = field(default_factory=Verdict)
    is_stranger: bool = False
    denied: set[str | None] = field(default_factory=set)


class PersonNamer:
    """Its names serve presence and the prior of who speaks. The arbiter never learns from them."""

    def __init__(self, parameters: PersonParameters) -> None:
        self._parameters = parameters
        self._evidence: dict[int, _Evidence] = {}
        self._missing: dict[int, tuple[float, _Evidence]] = {}
        """A body comes back under its own id after a gap in the frames, or in the light."""
        self._body_of: dict[int | None, int] = {}

    def name(
        self, bodies: Sequence[Body], faces: Sequence[NamedFace], galleries: Galleries, at_s: float
    ) -> tuple[PersonTrack, ...]:
        """Take in all that is in view. A face that is on no body is a person by itself."""
        living = {f.face.id: f for f in faces if f.skipped not in _NOBODY}
        bare = living.keys() - {body.face_id for body in bodies}
        bodies = [*bodies, *(Body(-id, living[id].face.box, id) for id in sorted(bare))]
        self._follow(bodies, at_s)
        self._body_of = {body.face_id: body.id for body in bodies if body.face_id}
        shown = {body.id: living[body.face_id] for body in bodies if body.face_id in living}
        taken = {face.verdict.person_id for face in shown.values()}
        for id, evidence in self._evidence.items():
            if not (evidence.is_firm or (id in shown and shown[id].verdict.person_id)):
                evidence.verdict = Verdict()
        for id, face in shown.items():
            self._see(self._evidence[id], face, galleries, taken, at_s)
        return tuple(self._track(body, shown.get(body.id)) for body in bodies)

    def hear(self, verdict: Verdict, talker_id: int | None, galleries: Galleries) -> None:
        """A voice names the face that was seen to say it, or else the only nameless body."""
        if verdict.person_id is None or self._is_given(verdict.person_id):
            return
        nameless = [e for e in self._evidence.values() if e.verdict.person_id is None]
        if talker_id in self._body_of:
            nameless = [e for e in nameless if e is self._evidence[self._body_of[talker_id]]]
        elif not verdict.sure or any(e.is_stranger for e in nameless):
            return
        if len(nameless) == 1 and not self._refutes(nameless[0], verdict.person_id, galleries):
            self._give(nameless[0], verdict)

    def drop(self, person_ids: Collection[str | None]) -> None:
        """Only a face that earns the name by itself gives it back to that body."""
        self._missing = {} if person_ids else self._missing
        for id, old in self._evidence.items():
            if (name := old.verdict.person_id) and name in person_ids:
                self._evidence[id] = _Evidence(denied=old.denied | {name})

    def _follow(self, bodies: Sequence[Body], at_s: float) -> None:
        before, self._evidence = self._evidence, {}
        names = {evidence.verdict.person_id for evidence in before.values()} - {None}
        missing = {
            id: (since_s, evidence)
            for id, (since_s, evidence) in self._missing.items()
            if at_s - since_s < _MISSING_S and evidence.verdict.person_id not in names
        }
        for body in bodies:
            _, earlier = missing.pop(body.id, (at_s, _Evidence()))
            self._evidence[body.id] = before.pop(body.id, earlier)
        self._missing = missing | {
            id: (at_s, evidence) for id, evidence in before.items() if id > 0
        }

    def _see(
        self,
        evidence: _Evidence,
        named: NamedFace,
        galleries: Galleries,
        taken: Collection[str | None],
        at_s: float,
    ) -> None:
        face, own, earlier = named.face, named.verdict, evidence.verdict.person_id
        is_telling = sum(map(self._weight, face.looks)) >= self._parameters.refuting_looks
        if name := own.person_id:
            is_another = self._refutes(evidence, name, galleries) or earlier not in (None, name)
            if is_another and evidence.weight and not (is_telling or own.sure):
                return  # One glimpse does not outweigh all that this body has shown.
            is_another |= evidence.is_stranger
        else:
            is_unlike = earlier is not None and not _leans_to(own, earlier, galleries)
            is_flawed = all(look.flaws for look in face.looks)
            is_spoilt = evidence.was_sure and (is_flawed or _resembles(own, earlier, galleries))
            is_another = is_unlike and not (own.poor or is_spoilt)
            is_another |= not is_flawed and _is_other_stranger(evidence, face, galleries)
            is_another &= is_telling
        if is_another:  # The looks so far may be somebody else's.
            vars(evidence).update(vars(_Evidence(denied=evidence.denied)))
        self._pool(evidence, face, galleries)
        if name:
            evidence.denied.discard(name)
            is_firm = sum(not look.flaws for look in face.looks) >= self._parameters.firm_looks
            is_firm |= own.sure or _leans_to(evidence.pooled, name, galleries)
            self._give(evidence, own, is_firm)
            evidence.was_sure |= own.sure
        elif earlier := evidence.verdict.person_id:
            if named.skipped is SkipReason.IN_DOUBT and self._doubts(evidence, earlier):
                evidence.verdict = Verdict()
        elif self._adds_up(evidence, own) and evidence.pooled.person_id not in taken:
            self._give(evidence, replace(evidence.pooled, sure=False))
        elif not named.skipped and self._had_chance(evidence, galleries, at_s):
            evidence.is_stranger = True

    def _pool(self, evidence: _Evidence, face: Track, galleries: Galleries) -> None:
        new = [x for x in face.looks if x.at_s > evidence.latest_s and self._weight(x)]
        evidence.latest_s = face.looks[-1].at_s
        if new:
            before = [] if evidence.total is None else [evidence.total]
            evidence.total = np.sum([*before, *(look.embedding for look in new)], axis=0)
            evidence.looks += len(new)
            evidence.weight += sum(map(self._weight, new))
            evidence.first_s = min(evidence.first_s, new[0].at_s)
            evidence.pooled = galleries.judge_embedding(Modality.FACE, unit(evidence.total))

    def _weight(self, look: Look) -> float:
        if not look.frontal or look.flaws & {Flaw.DOUBTFUL, Flaw.CUT_OFF, Flaw.DARK}:
            return 0
        return self._parameters.flawed_weight if look.flaws else 1

    def _adds_up(self, evidence: _Evidence, own: Verdict) -> bool:
        name = evidence.pooled.person_id
        enough = evidence.looks >= self._parameters.pooled_looks
        # A confidence of 0 means that the arbiter has ruled the name out.
        agreed = name is not None and own.nearest_id == name and own.confidence > 0
        return enough and agreed and not self._is_given(name)

    def _has_told(self, evidence: _Evidence) -> bool:
        """Whether the looks so far are good enough to speak against a name."""
        return evidence.weight >= self._parameters.refuting_looks and not evidence.pooled.poor

    def _doubts(self, evidence: _Evidence, name: str) -> bool:
        told = self._has_told(evidence)
        return told and not evidence.was_sure and evidence.pooled.log_odds.get(name, 0) < 0

    def _refutes(self, evidence: _Evidence, name: str, galleries: Galleries) -> bool:
        told = self._has_told(evidence)
        is_known = name in evidence.pooled.log_odds
        return told and is_known and not _leans_to(evidence.pooled, name, galleries)

    def _had_chance(self, evidence: _Evidence, galleries: Galleries, at_s: float) -> bool:
        parameters, needed = self._parameters, self._parameters.stranger_looks
        clarity = evidence.weight / max(evidence.looks, 1)
        if galleries.leans(Modality.FACE, evidence.pooled):
            # Flawed looks that lean to a member are most often that member's.
            is_open = clarity > 0.5 and evidence.pooled.confidence < parameters.likely_member
            needed *= parameters.look_alike_times if is_open else math.inf
        waited_s = at_s - evidence.first_s
        return evidence.weight >= needed and waited_s * clarity >= parameters.stranger_after_s

    def _is_given(self, name: str | None) -> bool:
        return any(evidence.verdict.person_id == name for evidence in self._evidence.values())

    def _give(self, evidence: _Evidence, verdict: Verdict, is_firm: bool = True) -> None:
        if verdict.person_id in evidence.denied:
            return
        evidence.is_firm = is_firm or (evidence.is_firm and evidence.verdict.person_id is not None)
        for other in self._evidence.values():
            if other.verdict.person_id == verdict.person_id:
                other.verdict = Verdict()
        evidence.verdict, evidence.is_stranger = verdict, False

    def _track(self, body: Body, named: NamedFace | None) -> PersonTrack:
        evidence = self._evidence[body.id]
        return PersonTrack(
            body.id,
            body.box,
            evidence.verdict,
            named.face if named else None,
            evidence.is_stranger,
            body.is_tangled,
        )


def with_reasons(
    faces: Sequence[NamedFace], people: Sequence[PersonTrack]
) -> tuple[NamedFace, ...]:
    """Mark the nameless faces that are not a stranger's either."""
    untold = {p.face for p in people if not p.is_listed}
    return tuple(
        replace(named, skipped=SkipReason.NEW)
        if named.face in untold and not (named.skipped or named.verdict.person_id)
        else named
        for named in faces
    )


def _leans_to(verdict: Verdict, name: str | None, galleries: Galleries) -> bool:
    return verdict.nearest_id == name and galleries.leans(Modality.FACE, verdict)


def _resembles(verdict: Verdict, name: str | None, galleries: Galleries) -> bool:
    """Whether a face is half way from a chance likeness to being the member's."""
    faces = galleries.calibrations[Modality.FACE]
    least = (faces.leaning.similarity + faces.same_similarity) / 2
    return verdict.nearest_id == name and verdict.similarity >= least


def _is_other_stranger(evidence: _Evidence, face: Track, galleries: Galleries) -> bool:
    if not evidence.is_stranger or evidence.total is None:
        return False
    chance = galleries.calibrations[Modality.FACE].leaning.similarity
    return bool(unit(evidence.total) @ pooled(face) < chance)
