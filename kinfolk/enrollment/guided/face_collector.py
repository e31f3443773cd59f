"""Collects one person's faces from a camera, and says what keeps it from doing so."""

from collections.abc import Sequence

from kinfolk.arbiter.recognition.clustering import Cluster, varied, without_duplicates
from kinfolk.arbiter.recognition.prominence import main_face
from kinfolk.enrollment.faces import FaceClusters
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
        self._faces = FaceClusters(roster.calibrations[Modality.FACE], len(Pose))
        self._poses: dict[Cluster[Capture], Poses] = {}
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
        person = self.person
        return self._poses[person].shown if person else {}

    def see(self, frame: Frame, tracks: Sequence[Track] | None, posing: bool) -> Capture | None:
        """Return a new, good look at whoever is in front of the camera, if there is one."""
        self._light.see(frame)
        if tracks is None:
            return None
        self._in_view = bool(tracks)
        main = main_face(tracks, *frame.pixels.grey().shape)
        if tracks and main is None:
            count = "Two" if len(tracks) == 2 else len(tracks)
            self._problem = f"{count} faces. Only {self._roster.name} should be in view."
        if main not in self._faces.with_new_looks(tracks) or main is None:
            return None
        look = main.looks[-1]
        capture = Capture(look.crop, look.embedding, self._source)
        self._problem = advice_on(look.flaws) or self._take(capture, posing)
        return None if look.flaws else capture

    def face_of(self, track: Track) -> Cluster[Capture] | None:
        """Return which of the faces seen so far it is."""
        captures = (Capture(look.crop, look.embedding, self._source) for look in track.looks)
        return next(filter(None, map(self._faces.find, captures)), None)

    def faces(self, poses: Sequence[Pose]) -> list[Capture]:
        """Return a face for each pose, with the most varied looks in place of those not made."""
        if not (poses and (person := self.person)):
            return []
        posed = [capture for pose, capture in self.shown.items() if pose in poses]
        return varied(without_duplicates([*posed, *person.members]), len(poses), keep=len(posed))

    @property
    def person(self) -> Cluster[Capture] | None:
        most = next(iter(self._faces.clusters), None)
        return most if most and most.weight >= _LEAST_LOOKS and not self.mismatch else None

    def _take(self, capture: Capture, posing: bool) -> str | None:
        face = self._faces.add(capture)
        self._poses = {s: self._poses.get(s) or Poses() for s in self._faces.clusters}
        self._poses[face].see(capture, posing)
        most = self._faces.clusters[0]
        self.mismatch = self._roster.mismatch(Modality.FACE, most.centroid)
        if face is not most:
            return "That is not the face from before. Hold still a moment."
        if self.mismatch and self.mismatch.member:
            return f"That is {self.mismatch.member}, who is enrolled already."
        return f"That is not the face enrolled as {self._roster.name}." if self.mismatch else None
