"""Giving each face a steady name, by hysteresis: keeping a name takes less than earning it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from kinfolk.sensing.skips import SkipReason
from kinfolk.values import Track, Verdict
from kinfolk.words import Flaw


@dataclass(frozen=True)
class NamingParameters:
    keeps_name_confidence: float = 0.5
    """What a named track needs to keep its name. Raising it makes a turned head lose its name."""


@dataclass(frozen=True, eq=False)
class NamedFace:
    """One face in view, as it stands now."""

    face: Track
    verdict: Verdict
    skipped: SkipReason | None = None
    """Why it names nobody and is no stranger, if that is so."""


class FaceNamer:
    def __init__(self, parameters: NamingParameters) -> None:
        self.names: dict[int, str] = {}
        """The person whom each face in view is or, while in doubt, last was."""
        self._parameters = parameters

    def name(
        self,
        faces: Sequence[Track],
        verdicts: Mapping[int, Verdict],
        present: Collection[str | None],
    ) -> tuple[NamedFace, ...]:
        """Take in all the faces in view. Only the name of someone `present` can be kept."""
        free = set(present) - {verdicts[face.id].person_id for face in faces if face.alive}
        kept = {id: name for id, name in self.names.items() if name in free}
        self.names = {}
        return tuple(self._name(face, verdicts[face.id], kept.get(face.id)) for face in faces)

    def _name(self, face: Track, verdict: Verdict, earlier: str | None) -> NamedFace:
        if not face.alive:
            return NamedFace(face, verdict, SkipReason.STILL)
        if verdict.person_id is not None:
            self.names[face.id] = verdict.person_id
            return NamedFace(face, verdict)
        if earlier is not None and earlier == verdict.nearest_id:
            self.names[face.id] = earlier
            if verdict.confidence >= self._parameters.keeps_name_confidence:
                return NamedFace(face, replace(verdict, person_id=earlier))
            return NamedFace(face, verdict, SkipReason.IN_DOUBT)
        if verdict.repeats_id is not None:
            return NamedFace(face, verdict, SkipReason.REFLECTION)
        if all(Flaw.DOUBTFUL in look.flaws for look in face.looks):
            return NamedFace(face, verdict, SkipReason.DOUBTFUL)
        return NamedFace(face, verdict)
