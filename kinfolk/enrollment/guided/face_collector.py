"""Collects one person's faces from a camera, and says what keeps it from doing so."""

from collections.abc import Sequence

from kinfolk.arbiter.recognition.clustering import (
    Cluster,
    OnlineClustering,
    varied,
    without_duplicates,
)
from kinfolk.arbiter.recognition.likeness import Thresholds
from kinfolk.enrollment.faces import NewLooks, main_track
from kinfolk.enrollment.guided.light import Light
from kinfolk.enrollment.poses import Pose, Poses
from kinfolk.enrollment.prompts import advice_on
from kinfolk.enrollment.roster import Mismatch, Roster
from kinfolk.sensing.events import Frame
from kinfolk.values import Capture, Track
from kinfolk.words import Modality

_LEAST_LOOKS = 3
"""Fewer may be of somebody who only walked past."""


class FaceCollector:
    """The person is the face that has been in front of the camera most."""

    def __init__(self, roster: Roster, source: str) -> None:
        self._roster, self._source = roster, source
        calibration = roster.calibrations[Modality.FACE]
        self._crowd = OnlineClustering(
            calibration, Thresholds.of(Modality.FACE, calibration).within_recording, len(Pose)
        )
        self._poses: dict[Cluster, Poses] = {}
        self._new_looks = NewLooks()
        self._light = Light()
        self._problem: str | None = None
        self._in_view = False
        self.mismatch: Mismatch | None = None
        """Why the face seen most is not the person's, if it is not."""

    @property
    def sees_person(self) -> bool:
        return self._in_view and self._problem is None

    @property
    def advice(self) -> str | None:
        if self._in_view:
            return self._problem
        return self._light.fault() or "No face in view. Face the camera."

    @property
    def shown(self) -> dict[Pose, Capture]:
        person = self._person
        return self._poses[person].shown if person else {}

    def see(self, frame: Frame, tracks: Sequence[Track] | None, posing: bool) -> Capture | None:
        """Return a new, good look at whoever is in front of the camera, if there is one."""
        self._light.see(frame)
        if tracks is None:
            return None
        self._in_view = bool(tracks)
        main = main_track(tracks, frame)
        if tracks and main is None:
            count = "Two" if len(tracks) == 2 else len(tracks)
            self._problem = f"{count} faces. Only {self._roster.name} should be in view."
        for track, look in self._new_looks.of(tracks):
            if track is main:
                capture = Capture(look.crop, look.embedding, self._source)
                self._problem = advice_on(look.flaws) or self._take(capture, posing)
                return None if look.flaws else capture
        return None

    def faces(self, poses: Sequence[Pose]) -> list[Capture]:
        """Return a face for each pose, with the most varied looks in place of those not made."""
        if not (poses and (person := self._person)):
            return []
        posed = [capture for pose, capture in self.shown.items() if pose in poses]
        return varied(without_duplicates([*posed, *person.captures]), len(poses), keep=len(posed))

    @property
    def _person(self) -> Cluster | None:
        most = next(iter(self._crowd.subjects), None)
        return most if most and most.weight >= _LEAST_LOOKS and not self.mismatch else None

    def _take(self, capture: Capture, posing: bool) -> str | None:
        subject = self._crowd.add(capture)
        self._poses = {s: self._poses.get(s) or Poses() for s in self._crowd.subjects}
        self._poses[subject].see(capture, posing)
        most = self._crowd.subjects[0]
        self.mismatch = self._roster.mismatch(Modality.FACE, most)
        if subject is not most:
            return "That is not the face from before. Hold still a moment."
        if self.mismatch and self.mismatch.member:
            return f"That is {self.mismatch.member}, who is enrolled already."
        return f"That is not the face enrolled as {self._roster.name}." if self.mismatch else None
