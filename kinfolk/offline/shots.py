"""What a recording has on screen from moment to moment, and where its shots begin."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.events import Frame, Sound
from kinfolk.values import Box

_REPEAT_S = 0.25
_LOOK_BACK_S = 0.8
"""A face is found at most this long after the cut that shows it."""
_SKETCH_PX = 64
_CUT_LEVELS = 12
"""The mean change of grey from one frame to the next. Talking changes a face by under 5."""


def held(events: Iterable[Frame | Sound]) -> Iterator[Frame | Sound]:
    """Repeat a frame while it stays on screen, as it may for minutes at a variable frame rate."""
    shown: Frame | None = None
    for event in events:
        while shown and event.at_s - shown.at_s > 1.5 * _REPEAT_S:
            yield (shown := replace(shown, at_s=shown.at_s + _REPEAT_S))
        if isinstance(event, Frame):
            shown = event
        yield event


class Cuts:
    """Faces are searched for only now and then. This finds the cut at which one really came."""

    def __init__(self) -> None:
        self._sketches: deque[tuple[float, NDArray[np.int16]]] = deque()
        self._step = 1
        self._opening_s: float | None = None

    def see(self, frame: Frame) -> None:
        grey = frame.pixels.grey()
        self._step = max(grey.shape[1] // _SKETCH_PX, 1)
        sketch = grey[:: self._step, :: self._step].astype(np.int16)
        if not self._sketches or self._sketches[-1][1].shape != sketch.shape:
            self._sketches.clear()
            self._opening_s = frame.at_s
        self._sketches.append((frame.at_s, sketch))
        while self._sketches[0][0] < frame.at_s - _LOOK_BACK_S:
            self._sketches.popleft()

    def arrival_s(self, box: Box, found_s: float) -> float:
        left, top = max(int(box.x / self._step), 0), max(int(box.y / self._step), 0)
        right, bottom = (box.x + box.width) / self._step, (box.y + box.height) / self._step
        times_s = [at_s for at_s, _ in self._sketches]
        places = np.array(
            [s[top : int(bottom) + 1, left : int(right) + 1] for _, s in self._sketches]
        )
        changes = np.abs(np.diff(places, axis=0)).sum(axis=(1, 2)) / max(places[0].size, 1)
        if len(cuts := np.flatnonzero(changes > _CUT_LEVELS)):
            return min(times_s[cuts[-1] + 1], found_s)
        return times_s[0] if times_s[0] == self._opening_s else found_s
