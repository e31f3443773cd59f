"""When known screens showed moving pictures, by frame differencing on each."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinfolk.sensing.screens.quadrilaterals import Corners, filled, points, share_on
from kinfolk.sensing.vision.geometry import cut
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box


@dataclass(frozen=True)
class PlaybackParameters:
    side_cells: int = 64
    """Of a screen's longer side. More see smaller movements, and average less noise away."""
    min_change: int = 6
    """In grey levels. Raising it misses a talking head that hardly moves."""
    noise_times: float = 7.0
    """A change must also be this many times the median one. Raising it costs the same."""
    min_cells: int = 3
    """That must change. Raising it costs the same."""
    max_pause_s: float = 1.3
    """Between two movements of one run. Raising it joins a video's key frames into a run."""
    min_run_s: float = 1.6
    """Longer than a photo frame's dissolve. Raising it misses the first words of a video."""
    dark: int = 50
    """The grey level of a screen that is off. Raising it misses figures in dark films."""
    memory_s: float = 30.0


class Playback:
    def __init__(self, parameters: PlaybackParameters | None = None) -> None:
        self._parameters = parameters or PlaybackParameters()
        self._pictures: dict[Corners, Grey] = {}
        self._people: Sequence[Corners] = ()
        self._runs: dict[Corners, list[float]] = {}
        """The first and the latest movement of each place's latest run."""
        self._played: deque[list[float]] = deque()
        self._at_s = 0.0

    def see(
        self, at_s: float, grey: Grey, places: Sequence[Corners], people: Sequence[Corners]
    ) -> None:
        before, self._pictures, self._at_s = self._pictures, {}, at_s
        self._runs = {place: run for place, run in self._runs.items() if place in places}
        for place in places:
            box = Box(*cv2.boundingRect(points(place, grey.shape).round().astype(np.int32)))
            scale = min(self._parameters.side_cells / max(box.width, box.height), 0.5)
            picture = self._pictures[place] = cut(grey, box, scale)
            if place in before and before[place].shape == picture.shape:
                around = [*people, *self._people]
                if self._moved(before[place], picture, place, around):
                    self.note_movement(place, at_s)
        self._people = people
        while self._played and self._played[0][1] < at_s - self._parameters.memory_s:
            self._played.popleft()

    def note_movement(self, place: Corners, at_s: float) -> None:
        run = self._runs.get(place)
        if run is None or at_s - run[1] > self._parameters.max_pause_s:
            run = self._runs[place] = [at_s, at_s]
        if run[1] - run[0] < self._parameters.min_run_s <= at_s - run[0]:
            self._played.append(run)
        run[1] = at_s

    def was_playing(self, from_s: float, to_s: float) -> bool:
        moments = np.linspace(min(from_s, self._at_s), min(to_s, self._at_s), 15)
        playing = np.zeros(len(moments), bool)
        reach_s = self._parameters.max_pause_s / 2
        for first_s, last_s in self._played:
            playing |= (first_s - reach_s <= moments) & (moments <= last_s + reach_s)
        return bool(playing.mean() > 0.5)

    def _moved(self, before: Grey, after: Grey, place: Corners, people: list[Corners]) -> bool:
        parameters, change = self._parameters, cv2.absdiff(before, after)
        if change.max() <= parameters.min_change:
            return False
        low, size = points(place).min(axis=0), np.ptp(points(place), axis=0) + 1e-6

        def cells(corners: Corners, margin_cells: int) -> np.ndarray:
            return filled(((points(corners) - low) / size).tolist(), after.shape, margin_cells)

        shown = cells(place, -1)
        figures = np.zeros_like(shown)
        for person in people:
            if (share := share_on(person, place)) > 0.9:
                figures |= cells(person, 3)
            elif share > 0:
                shown &= ~cells(person, 3)
        rest = after[shown & ~figures]
        if rest.size and np.mean(rest > parameters.dark) < 0.05:
            shown &= ~figures
        if not shown.any():
            return False
        signed = after[shown].astype(np.int16) - before[shown]
        changes = np.abs(signed - _median(signed))
        least = max(parameters.min_change, min(parameters.noise_times * _median(changes), 30))
        return bool(np.count_nonzero(changes > least) >= parameters.min_cells)


def _median(values: np.ndarray) -> int:
    return int(np.partition(values, len(values) // 2)[len(values) // 2])
