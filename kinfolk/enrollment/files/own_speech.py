"""Finds a person's speech in their videos, by their lips first and then by the voice they show."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kinfolk.arbiter.recognition.clustering import Cluster
from kinfolk.arbiter.recognition.likeness import Thresholds, centroid, speech_in
from kinfolk.calibration import Calibration
from kinfolk.enrollment.roster import Roster
from kinfolk.values import Capture
from kinfolk.words import Modality

_LEAST_SEEN_S = 1.5
"""Less speech than this, seen on a face's lips, is too little to judge other speech by."""
_OF_THE_USUAL = 0.55
"""A piece needs this share of the pieces' mean likeness. Raising it loses shouts and whispers."""
_OF_SAME_SIMILARITY = 0.4
"""And this share of the model's `same_similarity`. Raising it loses the liveliest people."""
_SYNCHRONY_WEIGHT = 4.0
"""How much more a piece that is in synchrony says of what the person sounds like."""


@dataclass(frozen=True, eq=False)
class Witness:
    """What the camera saw during a piece of speech."""

    talker: Cluster[Capture] | None = None
    silent: frozenset[Cluster[Capture]] = field(default_factory=frozenset)
    in_synchrony: bool = False
    """The talker says this very sound, and does not merely talk while it is heard."""

    def rules_out(self, face: Cluster[Capture] | None) -> bool:
        return face is not self.talker and (self.talker is not None or face in self.silent)


Seen = Mapping[Capture, tuple[Witness, Cluster[Capture]]]
"""Each piece, with the person's face in the video that it comes from."""


def own_speech(seen: Seen, roster: Roster) -> list[Capture]:
    """Return the pieces that are the person's, or none if their lips were not seen to say enough.

    Short, lively turns of one person are too unlike each other to be clustered by voice. So what
    the lips say needs only a loose likeness, and the more they speak against a piece, the more.
    """
    calibration = roster.calibrations[Modality.VOICE]
    weights = {
        piece: piece.speech_s * (_SYNCHRONY_WEIGHT if witness.in_synchrony else 1)
        for piece, (witness, face) in seen.items()
        if witness.talker is face
    }
    said = _without_outliers(weights, calibration)
    if speech_in(said) < _LEAST_SEEN_S:
        return []
    voice, thresholds = centroid(said, calibration), Thresholds.of(Modality.VOICE, calibration)

    def is_own(piece: Capture) -> bool:
        witness, face = seen[piece]
        heard = centroid([piece], calibration)
        needed = thresholds.within_recording if witness.rules_out(face) else thresholds.across_files
        if witness.talker not in (None, face):
            needed = thresholds.same_member
        return bool(heard @ voice >= max(needed, roster.nearest_member(Modality.VOICE, heard)[1]))

    return [piece for piece in seen if piece in said or is_own(piece)]


def _without_outliers(weighed: Mapping[Capture, float], calibration: Calibration) -> list[Capture]:
    """One who laughs or chats can pass for the speaker. Drop the pieces least like the rest."""
    pieces, weights = list(weighed), np.array(list(weighed.values()))
    rows = np.array([centroid([piece], calibration) for piece in pieces])
    floor, kept = _OF_SAME_SIMILARITY * calibration.same_similarity, list(range(len(pieces)))
    while len(kept) > 1:
        others = weights[kept] * (1 - np.eye(len(kept)))
        likeness = np.average(rows[kept] @ rows[kept].T, axis=1, weights=others)
        usual = np.average(likeness, weights=weights[kept])
        if likeness.min() >= max(floor, _OF_THE_USUAL * usual):
            break
        del kept[np.lexsort((weights[kept], likeness.round(4)))[0]]
    return [pieces[index] for index in kept]
