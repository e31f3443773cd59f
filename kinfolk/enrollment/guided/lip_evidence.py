"""Audio-visual synchrony gathered over a sitting: which of its voices is on the person's lips."""

import math
from collections.abc import Iterable, Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from kinfolk.arbiter.recognition.clustering import Cluster
from kinfolk.enrollment.speech import NOTABLE_SPEECH_S
from kinfolk.values import Agreement, Capture, Utterance

_LEAST_WHEN_QUIET, _LEAST_CORRELATION = 0.22, 0.3
"""For a voice that was alone and paused, and for any other. Raising them loses poor cameras.

A person who faces the camera reaches about 0.45. A louder television that they read under reaches
up to 0.3, because their voice is in its sound. So it is not enough that there is some synchrony.
"""
_MOST_SPEECH_WHEN_QUIET = 0.88
"""As a share of the time. A television fills the pauses between a reader's sentences."""
_STANDARD_ERRORS = 2.0
_LEAST_DEVIATIONS = 4.0
"""Of chance, which reaches 2.5 at the best of all lags."""


class LipEvidence:
    def __init__(self) -> None:
        self._seen = WeakKeyDictionary[Capture, Mapping[Cluster[Capture], Agreement]]()
        self._heard: list[tuple[float, float, float]] = []
        """Each utterance's start, end and seconds of speech."""
        self._numbers = WeakKeyDictionary[Capture, int]()

    def hear(self, utterance: Utterance) -> None:
        """Take every utterance, whatever its flaws, before its pieces."""
        self._heard.append((utterance.start_s, utterance.end_s, utterance.clip.speech_s))

    def note(self, piece: Capture, faces: Mapping[Cluster[Capture], Agreement]) -> None:
        """Keep every face's, because who the person is may turn out only later."""
        self._seen[piece], self._numbers[piece] = faces, len(self._heard) - 1

    def voice_of(
        self, face: Cluster[Capture] | None, voices: Sequence[Cluster[Capture]]
    ) -> list[Cluster[Capture]]:
        """Return the one that the face's lips have been shown to say, or none."""
        if face is None:
            return []
        bounds = {voice: self._lower_bound(face, voice.members) for voice in voices}
        best = max(voices, key=bounds.__getitem__)
        least = _LEAST_WHEN_QUIET if self._had_quiet(best) else _LEAST_CORRELATION
        return [best] if bounds[best] >= least else []

    def _had_quiet(self, voice: Cluster[Capture]) -> bool:
        """Whether, from its first words to its last, there were pauses and no other voice."""
        if not (numbers := [self._numbers[p] for p in voice.members if p in self._numbers]):
            return False
        starts_s, ends_s, speech_s = zip(*self._heard[min(numbers) : max(numbers) + 1], strict=True)
        pauses = sum(speech_s) < _MOST_SPEECH_WHEN_QUIET * (ends_s[-1] - starts_s[0])
        return pauses and sum(speech_s) - voice.weight < NOTABLE_SPEECH_S

    def _lower_bound(self, face: Cluster[Capture], pieces: Iterable[Capture]) -> float:
        """Of the correlation at the one lag that suits all the pieces best."""
        seen = [self._seen[piece][face] for piece in pieces if face in self._seen.get(piece, ())]
        if not (steps := sum(agreement.steps for agreement in seen)):
            return 0.0
        at_lags = np.sum([a.correlations * a.steps for a in seen], axis=0) / steps
        best, error = float(at_lags.max()), 1 / math.sqrt(steps)
        return best - _STANDARD_ERRORS * error if best >= _LEAST_DEVIATIONS * error else 0.0
