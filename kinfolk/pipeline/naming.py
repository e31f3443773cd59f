"""Giving each track a steady name, by hysteresis: keeping a name takes less than earning it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from kinfolk.sensing.skips import SkipReason
from kinfolk.values import Track, Verdict
from kinfolk.words import Flaw


@dataclass(frozen=True)
class NamingParameters:
    keeps_name_confidence: float = 0.5
    """What a named track needs to keep its name. Raising it makes a turned head lose its name."""
    unknown_after_s: float = 2.0
    """A member who walks in is often unknown at first. Raising it delays the news of a stranger."""


@dataclass(frozen=True, eq=False)
class NamedFace:
    """One face in view, as it stands now."""

    face: Track
    verdict: Verdict
    skipped: SkipReason | None = None
    """Why they do not count as present, if they do not."""


class TrackNamer:
    def __init__(self, parameters: NamingParameters) -> None:
        self.names: dict[int, str] = {}
        """The person whom each track in view is or, while in doubt, last was."""
        self._parameters = parameters
        self._unknown_since_s: dict[int, float] = {}

    def name(
        self,
        faces: Sequence[Track],
        verdicts: Mapping[int, Verdict],
        present: Collection[str | None],
        at_s: float,
    ) -> tuple[NamedFace, ...]:
        """Take in all the faces in view. Only the name of someone `present` can be kept."""
        free = set(present) - {verdicts[face.id].person_id for face in faces if face.alive}
        kept = {id: name for id, name in self.names.items() if name in free}
        since_s = self._unknown_since_s
        self.names, self._unknown_since_s = {}, {}
        return tuple(
            self._name(face, verdicts[face.id], kept.get(face.id), since_s.get(face.id, at_s), at_s)
            for face in faces
        )

    def _name(
        self, face: Track, verdict: Verdict, earlier: str | None, unknown_s: float, at_s: float
    ) -> NamedFace:
        if not face.alive:
            return NamedFace(face, verdict, SkipReason.STILL)
        if verdict.person_id is not None:
            self.names[face.id] = verdict.person_id
            return NamedFace(face, verdict)
        if earlier is not None and earlier == verdict.nearest_id:
            self.names[face.id] = earlier
            if verdict.confidence >= self._parameters.keeps_name_confidence:
                return NamedFace(face, replace(verdict, person_id=earlier))
            return NamedFace(face, verdict, SkipReason.IN_DOUBT)  # The stay may now run out.
        if verdict.repeats_id is not None:
            return NamedFace(face, verdict, SkipReason.REFLECTION)
        if all(Flaw.DOUBTFUL in look.flaws for look in face.looks):
            return NamedFace(face, verdict, SkipReason.DOUBTFUL)
        self._unknown_since_s[face.id] = unknown_s
        is_new = at_s - unknown_s < self._parameters.unknown_after_s
        return NamedFace(face, verdict, SkipReason.NEW if is_new else None)
