"""Endpointing: cutting sound into segments of speech, by hysteresis on the VAD's probabilities."""

from collections import deque
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES, Vad
from kinfolk.sensing.audio.vad import WINDOW_S, GatedVad
from kinfolk.sensing.events import Sound
from kinfolk.sensing.skips import Skip, SkipReason
from kinfolk.values import SAMPLE_RATE_HZ, Audio

MAX_SEGMENT_S = 6.0
MIN_SPEECH_S = 0.3

_GOES_ON_AT, _STARTS_AT, _CLEAR_AT = 0.35, 0.5, 0.75
_PAUSE_S = 0.28
_LONG_PAUSE_S = 0.7
_YOUNG_S = 1.8
"""Until it is this old, only a long pause ends a segment: half a command names nobody well."""
_BEGINNINGS_S = (0.6, 1.1)
"""The second is for a voice that the first is too short to name."""
_MARGIN_WINDOWS = 6
_SPEAKING_WINDOWS = 4
_BATCH_WINDOWS = 6
_GAP_S = 0.3
_STALL_S = 1.0


@dataclass(frozen=True, eq=False)
class Segment:
    """Unbroken sound round some speech, pauses included."""

    start_s: float
    windows: Audio
    """One row for each window of the VAD."""
    chances: NDArray[np.float64]
    """Of speech, for each window."""

    @property
    def spoken(self) -> NDArray[np.bool_]:
        return self.chances >= _GOES_ON_AT

    @property
    def clear_s(self) -> float:
        """Crackling and ticking can pass for speech, but seldom for clear speech."""
        return float((self.chances >= _CLEAR_AT).sum()) * WINDOW_S

    @property
    def speech_s(self) -> float:
        return float(self.spoken.sum()) * WINDOW_S

    @property
    def span_s(self) -> tuple[float, float]:
        """When the speech itself starts and ends."""
        first, last = np.flatnonzero(self.spoken)[[0, -1]].tolist()
        return self.start_s + first * WINDOW_S, self.start_s + (last + 1) * WINDOW_S

    def split(self, at: int) -> tuple["Segment", "Segment"]:
        return (
            Segment(self.start_s, self.windows[:at], self.chances[:at]),
            Segment(self.start_s + at * WINDOW_S, self.windows[at:], self.chances[at:]),
        )


class Segmenter:
    def __init__(self, vad: Vad, min_speech_s: float = MIN_SPEECH_S) -> None:
        self.skips: list[Skip] = []
        """For the owner to take and clear."""
        self._vad, self._min_speech_s = vad, min_speech_s
        self._restart()

    def _restart(self) -> None:
        self._gated = GatedVad(self._vad)
        self._end_s: float | None = None
        self._unread: list[Audio] = []
        self._unread_samples = 0
        self._before: deque[Audio] = deque(maxlen=_MARGIN_WINDOWS)
        self._windows: list[Audio] = []
        self._chances: list[float] = []
        self._pause_windows = 0
        self._read_s = 0.0
        self._beginnings = 0

    @property
    def speaking(self) -> bool:
        spoken = (chance for chance in self._chances if chance >= _STARTS_AT)
        return any(islice(spoken, _SPEAKING_WINDOWS - 1, None))

    @property
    def next_end_s(self) -> float:
        """No pause can end a segment before the sound has reached this time."""
        return self._read_s + _PAUSE_S - self._pause_windows * WINDOW_S

    def beginning(self) -> Segment | None:
        """Return the segment that is under way, once at each of a few lengths."""
        speech_s = sum(chance >= _GOES_ON_AT for chance in self._chances) * WINDOW_S
        reached = sum(speech_s >= length_s for length_s in _BEGINNINGS_S)
        if reached <= self._beginnings or speech_s > 2 * _BEGINNINGS_S[-1]:
            return None
        self._beginnings = reached
        return self._segment(len(self._windows))

    def hear(self, sound: Sound) -> list[Segment]:
        """Return the segments that this sound ends."""
        ended = []
        if self._end_s is not None and abs(sound.at_s - self._end_s) > _GAP_S:
            ended = self.finish()
        self._end_s = sound.at_s + len(sound.audio) / SAMPLE_RATE_HZ
        self._unread.append(sound.audio)
        self._unread_samples += len(sound.audio)
        # In a pause every window counts towards the time that the name takes.
        batch = 2 if self._pause_windows else _BATCH_WINDOWS
        return (
            ended + self._read() if self._unread_samples >= batch * SPEECH_WINDOW_SAMPLES else ended
        )

    def wait(self, now_s: float) -> list[Segment]:
        """End the speech of a microphone that has stopped sending, as a satellite does."""
        return self.finish() if self._end_s is not None and now_s > self._end_s + _STALL_S else []

    def finish(self) -> list[Segment]:
        if self._end_s is None:
            return []
        ended = self._read() + self._close(len(self._windows))
        self._restart()
        return ended

    def _read(self) -> list[Segment]:
        assert self._end_s is not None
        audio = np.concatenate(self._unread)
        self._read_s = self._end_s - len(audio) / SAMPLE_RATE_HZ
        count, self._unread_samples = divmod(len(audio), SPEECH_WINDOW_SAMPLES)
        windows = audio[: count * SPEECH_WINDOW_SAMPLES].reshape(count, SPEECH_WINDOW_SAMPLES)
        self._unread = [audio[count * SPEECH_WINDOW_SAMPLES :]]
        ended = []
        for first in range(0, count, 2 * _BATCH_WINDOWS):
            batch = windows[first : first + 2 * _BATCH_WINDOWS]
            chances = self._gated.probabilities(batch, bool(self._windows))
            for window, chance in zip(batch, chances.tolist(), strict=True):
                self._read_s += WINDOW_S
                ended += self._take(window, chance)
        return ended

    def _take(self, window: Audio, chance: float) -> list[Segment]:
        if not self._windows:
            if chance < _STARTS_AT:
                self._before.append(window)
                return []
            self._windows, self._chances = list(self._before), [0.0] * len(self._before)
            self._before.clear()
        self._windows.append(window)
        self._chances.append(chance)
        self._pause_windows = 0 if chance >= _GOES_ON_AT else self._pause_windows + 1
        length_s = len(self._windows) * WINDOW_S
        young = length_s < _YOUNG_S + _MARGIN_WINDOWS * WINDOW_S
        if self._pause_windows * WINDOW_S >= (_LONG_PAUSE_S if young else _PAUSE_S):
            self._before.extend(self._windows[-self._pause_windows :])
            return self._close(len(self._windows))
        if length_s >= MAX_SEGMENT_S:
            return self._close(self._quietest_late_window())
        return []

    def _quietest_late_window(self) -> int:
        """Cut endless speech between words, leaving enough for the next segment to be named."""
        first, last = len(self._windows) // 2, len(self._windows) * 5 // 6
        power = np.square(self._windows[first:last]).mean(axis=1)
        return first + int(np.convolve(power, np.ones(3), "valid").argmin()) + 1

    def _segment(self, count: int) -> Segment:
        start_s = self._read_s - len(self._windows) * WINDOW_S
        return Segment(start_s, np.array(self._windows[:count]), np.array(self._chances[:count]))

    def _close(self, count: int) -> list[Segment]:
        segment, self._beginnings = self._segment(count), 0
        del self._windows[:count], self._chances[:count]
        if not self._windows:
            self._pause_windows = 0
        if segment.speech_s >= self._min_speech_s and segment.clear_s:
            return [segment]
        self.skips.append(Skip(segment.start_s, SkipReason.BRIEF))
        return []
