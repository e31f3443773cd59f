"""Tells that a room is still: by thumbnails now and then, and by packet sizes in between."""

import math
from collections import deque
from typing import NamedTuple

import av
from av.video.reformatter import VideoReformatter

_COLUMNS, _ROWS = 48, 36
_CHANGED_LEVELS = 6
"""Of a cell's mean, which has averaged a sensor's noise away."""
_MIN_CELLS = 2
"""That change when somebody comes. Raising it misses people who are far away."""
_CLOCK_ROWS, _CLOCK_CELLS = 4, 12
"""A camera's clock changes this many cells at most, so near the top or the bottom."""
_SPANS = 8
"""Whose sizes are remembered. Raising it follows a change of the camera's noise more slowly."""
_MARGIN = 0.25
"""Beyond the extremes of the usual sizes, as a share of their distance from the mean.
Lowering it decodes more in vain."""
_PREDICTED_MARGIN = 0.6
"""The same for one predicted frame, where a false alarm costs all since the key frame."""
_RECENT = 8
"""Two of so many predicted frames need no margin. Raising it decodes more in vain."""


class _Sizes(NamedTuple):
    least: float
    mean: float
    most: float


_UNKNOWN = _Sizes(math.inf, 0, -math.inf)


class Stillness:
    """Time is cut into spans, each of which ends with a picture."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()
        self._thumbnail = b""
        self._sizes: list[int] = []
        self._still_spans: deque[list[int]] = deque(maxlen=_SPANS)
        self._usual = _UNKNOWN

    @property
    def sizes_vary(self) -> bool:
        """Those of raw pictures do not, and so tell of no movement."""
        return self._usual.least < self._usual.most

    def note_size(self, size: int) -> bool:
        """Return whether a packet is about as large as those of the still room were."""
        self._sizes.append(size)
        least, mean, most = self._usual
        return least - _MARGIN * (mean - least) <= size <= most + _MARGIN * (most - mean)

    def note_predicted_size(self, size: int) -> bool:
        """The same where movement adds to a packet. Rate control makes lone small or large ones."""
        self._sizes.append(size)
        _, mean, most = self._usual
        is_lone = sum(recent > most for recent in self._sizes[-_RECENT:]) < 2
        return is_lone and size <= most + _PREDICTED_MARGIN * (most - mean)

    def drop_span(self) -> None:
        """Learn nothing from the sizes since the last picture."""
        self._sizes.clear()

    def end_span(self, frame: av.VideoFrame) -> bool:
        """Return whether the picture is as it was at the span's start."""
        small = self._reformatter.reformat(
            frame, _COLUMNS, _ROWS, "gray", interpolation="AREA", threads=1
        )
        plane = small.planes[0]
        levels, starts = bytes(plane), range(0, _ROWS * plane.line_size, plane.line_size)
        before, sizes, self._sizes = self._thumbnail, self._sizes, []
        self._thumbnail = b"".join(levels[start : start + _COLUMNS] for start in starts)
        if not before or _differ(before, self._thumbnail):
            self._still_spans.clear()
            self._usual = _UNKNOWN
            return False
        if sizes:
            self._still_spans.append([min(sizes), sum(sizes) // len(sizes), max(sizes)])
            lows, means, highs = zip(*self._still_spans, strict=True)
            self._usual = _Sizes(min(lows), sum(means) / len(means), max(highs))
        return True


def _differ(before: bytes, now: bytes) -> bool:
    pairs = enumerate(zip(before, now, strict=True))
    rows = [cell // _COLUMNS for cell, (a, b) in pairs if abs(a - b) > _CHANGED_LEVELS]
    inner = sum(_CLOCK_ROWS <= row < _ROWS - _CLOCK_ROWS for row in rows)
    return inner >= _MIN_CELLS or len(rows) > _CLOCK_CELLS
