"""Active speaker detection whose answers are given, for encounters that are simulated."""

from collections.abc import Mapping
from dataclasses import dataclass

from kinfolk.values import Lips, Track


@dataclass(frozen=True)
class GivenLips(Lips):
    evidence: Mapping[int, tuple[float, float]]
    """Of talking and of synchrony, by a track's id."""

    def talking(self, track: Track) -> float:
        return self.evidence[track.id][0]

    def synchrony(self, track: Track) -> float:
        return self.evidence[track.id][1]
