"""When known screens showed moving pictures, by frame differencing on each."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kinfolk.sensing.screens.levels import quantile
from kinfolk.sensing.screens.memory import Corners
from kinfolk.sensing.screens.quadrilaterals import Mask, filled, points, share_on
from kinfolk.sensing.vision.geometry import cut
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box


@dataclass(frozen=True)
class PlaybackParameters:
    side_cells: int = 64
    """Of a screen's longer side. More see smaller movements, and average less noise away."""
    min_change: int = 5
    """In grey levels. Raising it misses a talking head that hardly moves."""
    noise_times: float = 1.8
    """The usual change, times this, is added to that. Raising it costs the same."""
    max_noise: int = 20
    """A change of more grey levels always counts, as in a pan. Lowering it admits night's noise."""
    hysteresis: float = 0.62
    """Of the change that starts a run, to keep it up. Lowering it lets noise do that."""
    min_cells: int = 3
    """That must change. Raising it costs the same."""
    max_pause_s: float = 1.3
    """Between two movements of one run. Raising it joins a video's key frames into a run."""
    min_run_s: float = 1.6
    """Longer than a photo frame's dissolve. Raising it misses the first words of a video."""
    linger_s: float = 5.0
    """After the last movement. Raising it leaves a voice unnamed for longer after a pause."""
    min_spread: float = 16.0
    """Of the grey levels of a picture that lingers. Raising it takes a dim one for a blank."""
    min_within: float = 0.6
    """Of a figure on a screen, whose box may overhang it. Lowering it takes viewers for figures."""
    dark: int = 50
    """The grey level of a screen that is off. Raising it misses figures in dark films."""


class _Place:
    """A screen, or a candidate for one, in pictures of one size."""

    def __init__(self, corners: Corners, grey: Grey, side_cells: int) -> None:
        self.corners = corners
        self._box = Box(*cv2.boundingRect(points(corners, grey.shape).round().astype(np.int32)))
        self._scale = min(side_cells / max(self._box.width, self._box.height), 0.5)
        self.picture = cut(grey, self._box, self._scale)
        self._pictures = deque([self.picture], maxlen=3)
        self.shown = self.cells_of(corners, -1)
        self.run = [-math.inf] * 2
        """The first and the latest movement of its latest run."""
        self.span = [-math.inf] * 2
        """The latest in which it counts as playing."""
        self.changed_s = self.played_s = -math.inf
        """When much of it last changed or played, and when it was last seen to play."""

    def look(self, grey: Grey) -> Sequence[Grey]:
        """Return its latest few pictures, this one last."""
        self.picture = cut(grey, self._box, self._scale)
        self._pictures.append(self.picture)
        return self._pictures

    def cells_of(self, corners: Corners, margin_cells: int) -> Mask:
        own = points(self.corners)
        within = (points(corners) - own.min(axis=0)) / (np.ptp(own, axis=0) + 1e-6)
        return filled(within.tolist(), self.picture.shape, margin_cells)


class Playback:
    def __init__(self, parameters: PlaybackParameters | None = None) -> None:
        self._parameters = parameters or PlaybackParameters()
        self._places: dict[Corners, _Place] = {}
        self._people: Sequence[Corners] = ()
        self._played: deque[list[float]] = deque(maxlen=64)
        self._at_s = 0.0
        self._shape: tuple[int, ...] = ()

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
        """Movement on `candidates` is followed too, with no regard to `people`, who may be on them.

        It is not taken for playing.
        """
        if at_s < self._at_s:
            self._played.clear()
        if not 0 <= at_s - self._at_s <= self._parameters.max_pause_s or grey.shape != self._shape:
            self._places = {}
        known, self._places, self._at_s, self._shape = self._places, {}, at_s, grey.shape
        around, self._people = [*people, *self._people], people
        for corners in dict.fromkeys([*screens, *candidates]):
            if (place := known.get(corners)) is None:
                place = _Place(corners, grey, self._parameters.side_cells)
            elif share := self._moved(place, grey, around if corners in screens else ()):
                self._note_movement(place, corners in screens, share)
            self._linger(place)
            self._places[corners] = place

    def moved_since(self, corners: Corners, since_s: float) -> bool:
        return corners in self._places and self._places[corners].run[1] > since_s

    def changed_since(self, corners: Corners, since_s: float) -> bool:
        """Say whether it played, or showed another picture."""
        return corners in self._places and self._places[corners].changed_s > since_s

    def _linger(self, place: _Place) -> None:
        """A film has motionless moments, so it goes on for a while, unless the screen is blank."""
        if 0 < self._at_s - place.played_s <= self._parameters.linger_s:
            levels = place.picture[place.shown]
            if quantile(levels, 0.9) - quantile(levels, 0.1) >= self._parameters.min_spread:
                place.span[1] = self._at_s
            else:
                place.played_s = -math.inf

    def _note_movement(self, place: _Place, is_screen: bool, share: float) -> None:
        if self._at_s - place.run[1] > self._parameters.max_pause_s:
            place.run = [self._at_s] * 2
        place.run[1] = self._at_s
        plays = is_screen and self._at_s - place.run[0] >= self._parameters.min_run_s
        if plays:
            if place.span[1] < place.run[0]:
                place.span = [place.run[0], self._at_s]
                self._played.append(place.span)
            place.span[1] = place.played_s = self._at_s
        if plays or share > 0.25:
            place.changed_s = self._at_s

    def was_playing(self, from_s: float, to_s: float) -> bool:
        moments = np.linspace(min(from_s, self._at_s), min(to_s, self._at_s), 15)
        playing = np.zeros(len(moments), bool)
        reach_s = self._parameters.max_pause_s / 2
        for first_s, last_s in self._played:
            playing |= (first_s - reach_s <= moments) & (moments <= last_s + reach_s)
        return bool(playing.mean() > 0.5)

    def _moved(self, place: _Place, grey: Grey, people: Sequence[Corners]) -> float:
        """Return the share of the place that moved, or 0 if that may be noise.

        With hysteresis: once it plays, a slower and fainter movement keeps it playing.
        """
        parameters, pictures = self._parameters, place.look(grey)
        first_s, last_s = place.run
        plays = (
            last_s - first_s >= parameters.min_run_s
            and self._at_s - last_s <= parameters.max_pause_s
        )
        if (
            not plays
            and cv2.norm(pictures[-2], pictures[-1], cv2.NORM_INF) <= parameters.min_change
        ):
            return 0
        if not (shown := self._unhidden(place, people)).any():
            return 0
        share = self._changed(pictures[-2], pictures[-1], shown, 2, 1)
        if share or not plays:
            return share
        return self._changed(pictures[0], pictures[-1], shown, 3, parameters.hysteresis)

    def _changed(
        self, before: Grey, after: Grey, shown: Mask, blur_cells: int, ease: float
    ) -> float:
        parameters, signed = self._parameters, after.astype(np.float32) - before
        signed -= quantile(signed[shown], 0.5)
        each = np.abs(signed[shown])
        usual = np.minimum(each, 2 * quantile(each, 0.5) + 3).mean()
        least = min(parameters.min_change + parameters.noise_times * usual, parameters.max_noise)
        changes = np.abs(cv2.blur(signed, (blur_cells, blur_cells))[shown])
        count = np.count_nonzero(changes > ease * least)
        return float(count / len(changes)) if count >= parameters.min_cells else 0

    def _unhidden(self, place: _Place, people: Sequence[Corners]) -> Mask:
        """Somebody who is mostly within a screen may be on it, unless the rest of it is dark."""
        shown, figures = place.shown, []
        for person in people:
            if (share := share_on(person, place.corners)) > self._parameters.min_within:
                figures.append(place.cells_of(person, 3))
            elif share > 0:
                shown = shown & ~place.cells_of(person, 3)
        if figures and (rest := shown & ~np.any(figures, axis=0)).any():
            return rest if quantile(place.picture[rest], 0.95) < self._parameters.dark else shown
        return shown
