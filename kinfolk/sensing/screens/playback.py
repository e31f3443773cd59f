"""When known screens showed moving pictures, by frame differencing on each."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinfolk.sensing.screens.memory import Corners
from kinfolk.sensing.screens.quadrilaterals import filled, points, share_on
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


@dataclass
class _Place:
    picture: Grey
    run: list[float]
    """The first and the latest movement of its latest run."""
    changed_s: float = -math.inf
    """When most of it last changed, or it last played."""


class Playback:
    def __init__(self, parameters: PlaybackParameters | None = None) -> None:
        self._parameters = parameters or PlaybackParameters()
        self._places: dict[Corners, _Place] = {}
        self._people: Sequence[Corners] = ()
        self._played: deque[list[float]] = deque(maxlen=64)
        self._at_s = 0.0

    @property
    def is_lively(self) -> bool:
        since_s = self._at_s - self._parameters.max_pause_s
        return any(place.run[1] > since_s for place in self._places.values())

    def see(
        self,
        at_s: float,
        grey: Grey,
        screens: Sequence[Corners],
        candidates: Sequence[Corners],
        people: Sequence[Corners],
    ) -> None:
        """Movement is followed on `candidates` too, but is not taken for playing."""
        if at_s < self._at_s:
            self._played.clear()
        if not 0 <= at_s - self._at_s <= self._parameters.max_pause_s:
            self._places = {}
        known, self._places, self._at_s = self._places, {}, at_s
        around, self._people = [*people, *self._people], people
        for corners in dict.fromkeys([*screens, *candidates]):
            box = Box(*cv2.boundingRect(points(corners, grey.shape).round().astype(np.int32)))
            scale = min(self._parameters.side_cells / max(box.width, box.height), 0.5)
            picture = cut(grey, box, scale)
            place = self._places[corners] = known.get(corners) or _Place(picture, [-math.inf] * 2)
            before, place.picture = place.picture, picture
            if before.shape == picture.shape and (
                share := self._moved(before, picture, corners, around)
            ):
                self._note_movement(place, corners in screens, share)

    def moved_since(self, corners: Corners, since_s: float) -> bool:
        return corners in self._places and self._places[corners].run[1] > since_s

    def changed_since(self, corners: Corners, since_s: float) -> bool:
        """Say whether it played, or showed another picture."""
        return corners in self._places and self._places[corners].changed_s > since_s

    def _note_movement(self, place: _Place, is_screen: bool, share: float) -> None:
        if self._at_s - place.run[1] > self._parameters.max_pause_s:
            place.run = [self._at_s] * 2
        place.run[1] = self._at_s
        plays = is_screen and self._at_s - place.run[0] >= self._parameters.min_run_s
        if plays and not any(run is place.run for run in self._played):
            self._played.append(place.run)
        if plays or share > 0.25:
            place.changed_s = self._at_s

    def was_playing(self, from_s: float, to_s: float) -> bool:
        moments = np.linspace(min(from_s, self._at_s), min(to_s, self._at_s), 15)
        playing = np.zeros(len(moments), bool)
        reach_s = self._parameters.max_pause_s / 2
        for first_s, last_s in self._played:
            playing |= (first_s - reach_s <= moments) & (moments <= last_s + reach_s)
        return bool(playing.mean() > 0.5)

    def _moved(self, before: Grey, after: Grey, place: Corners, people: list[Corners]) -> float:
        """Return the share of the place that moved, or 0 if that may be noise."""
        parameters, change = self._parameters, cv2.absdiff(before, after)
        if change.max() <= parameters.min_change:
            return 0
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
            return 0
        signed = after[shown].astype(np.int16) - before[shown]
        changes = np.abs(signed - _median(signed))
        least = max(parameters.min_change, min(parameters.noise_times * _median(changes), 30))
        count = np.count_nonzero(changes > least)
        return float(count / len(changes)) if count >= parameters.min_cells else 0


def _median(values: np.ndarray) -> int:
    return int(np.partition(values, len(values) // 2)[len(values) // 2])
