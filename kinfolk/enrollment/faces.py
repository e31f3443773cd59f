"""Clustering the looks at faces that a recording or a camera gives."""

from collections.abc import Sequence

from kinfolk.arbiter.recognition.clustering import Cluster, LeaderClustering, singleton, varied
from kinfolk.arbiter.recognition.likeness import Thresholds
from kinfolk.calibration import Calibration
from kinfolk.values import Capture, Look, Track
from kinfolk.words import Modality

_MAX_CLUSTERS = 16


class FaceClusters:
    """Holds a bounded number of faces, and a varied few captures of each."""

    def __init__(self, calibration: Calibration, max_captures: int) -> None:
        threshold = Thresholds.of(Modality.FACE, calibration).within_recording
        self._clustering = LeaderClustering[Capture](threshold)
        self.clusters = self._clustering.clusters
        self._calibration, self._max_captures = calibration, max_captures
        self._latest: dict[int, Look] = {}

    def with_new_looks(self, tracks: Sequence[Track]) -> list[Track]:
        """Tracks repeat their latest looks. This returns a track once for each new one."""
        before, self._latest = self._latest, {track.id: track.looks[-1] for track in tracks}
        return [track for track in tracks if track.looks[-1] is not before.get(track.id)]

    def find(self, capture: Capture) -> Cluster[Capture] | None:
        return self._clustering.find(singleton(capture, self._calibration))

    def add(self, capture: Capture) -> Cluster[Capture]:
        if not self.find(capture):
            del self.clusters[_MAX_CLUSTERS - 1 :]
        face = self._clustering.add(singleton(capture, self._calibration))
        face.members = varied(face.members, self._max_captures)
        return face
