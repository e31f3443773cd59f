"""Whom the household knows already, so that nobody gets two names and no name gets two people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

from kinfolk.arbiter.recognition.likeness import Thresholds, centroid
from kinfolk.calibration import Calibration
from kinfolk.errors import LookalikeError, RefusedError
from kinfolk.values import Capture, Probe, Reference, Vector
from kinfolk.words import Modality, Origin


@dataclass(frozen=True)
class Mismatch:
    """Why a face or a voice cannot be the person's."""

    modality: Modality
    member: str | None
    """The name of the member whose it is, or None if it is only unlike the person's own."""
    likeness: float = field(default=0.0, compare=False)
    """To that member."""
    contested: bool = False
    """The files show somebody else too, who may be the one meant."""


@dataclass(frozen=True, eq=False)
class Roster:
    name: str
    """The person being enrolled."""
    own: Sequence[Capture]
    """Their enrolled and confirmed samples."""
    others: Mapping[str, Sequence[Reference]]
    """Everybody else's samples, by name."""
    calibrations: Mapping[Modality, Calibration]
    person_id: str | None = None
    """None for a newcomer."""
    twin: bool = False
    """The person may resemble anyone."""

    def held(self, modality: Modality) -> list[Capture]:
        return [capture for capture in self.own if capture.modality is modality]

    def likeness(self, modality: Modality, probe: Vector) -> float | None:
        """Return how like the person's own samples a centroid is, or None if they have none."""
        held = self.held(modality)
        return float(centroid(held, self.calibrations[modality]) @ probe) if held else None

    def nearest_member(self, modality: Modality, probe: Vector) -> tuple[str | None, float]:
        """Return whom of the others a centroid is most like, and how like."""
        members = ((name, float(c @ probe)) for name, c in self._centroids[modality].items())
        return max(members, key=itemgetter(1), default=(None, -1.0))

    def mismatch(self, modality: Modality, probe: Vector) -> Mismatch | None:
        """Verify a centroid against the person, and against everybody else."""
        thresholds = Thresholds.of(modality, self.calibrations[modality])
        own = self.likeness(modality, probe)
        member, likeness = self.nearest_member(modality, probe)
        if not self.twin and likeness >= max(thresholds.same_member, own or 0.0):
            return Mismatch(modality, member, likeness)
        if own is not None and own < thresholds.across_files:
            return Mismatch(modality, None)
        return None

    def mismatch_of(self, modality: Modality, captures: Sequence[Capture]) -> Mismatch | None:
        own = [capture for capture in captures if capture.modality is modality]
        return self.mismatch(modality, centroid(own, self.calibrations[modality])) if own else None

    def condemns_face(self, voice: Mismatch) -> bool:
        """Whether a wrong voice is all there is to go by, so that the face with it is wrong too."""
        has_faces = voice.member in self._centroids[Modality.FACE] or self.held(Modality.FACE)
        return not has_faces

    def explain(self, mismatch: Mismatch) -> str:
        """Finish a sentence that begins with the face or the voice."""
        if mismatch.member is None:
            return (
                f"is not the one enrolled as {self.name}. Enroll somebody else under their own "
                f"name, or forget {self.name} first to start afresh."
            )
        return f"is enrolled already, as {mismatch.member}."

    def refusal(self, what: str, mismatch: Mismatch) -> RefusedError:
        """Return the error for a face or a voice, which `what` names to begin the sentence."""
        text = f"{what} {self.explain(mismatch)} Nothing was added."
        if mismatch.member is None:
            return RefusedError(text)
        if mismatch.contested:
            return RefusedError(
                f"{text} The files show somebody else as well. Choose only files of {self.name} "
                "alone, or crop them."
            )
        return LookalikeError(
            f"{text} Use that name to add to it.",
            f"If {self.name} is really somebody else, pass --twin.",
        )

    @cached_property
    def _centroids(self) -> dict[Modality, dict[str, Vector]]:
        centroids: dict[Modality, dict[str, Vector]] = {modality: {} for modality in Modality}
        for name, references in self.others.items():
            for modality in Modality:
                if given := [
                    Probe(r.embeddings[0], r.speech_s)
                    for r in references
                    if r.modality is modality and r.origin != Origin.LEARNED
                ]:
                    centroids[modality][name] = centroid(given, self.calibrations[modality])
        return centroids
