"""The pictures of a piece of footage, cropped and cut out, at any time of its playing."""

import itertools
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from kinfolk.lab.media import open_path
from kinfolk.lab.scenarios import matting
from kinfolk.lab.scenarios.clips import Footage
from kinfolk.lab.scenarios.sprites import Sprite
from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import Photo
from kinfolk.values import Picture

_ROUNDING_S = 1e-6


class Reel:
    """Footage that plays to and fro is held in memory. Any other is streamed."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._held = list(_once(footage)) if footage.to_and_fro else []
        self._stream = _repeated(footage)
        self._shown = self._coming = None if self._held else next(self._stream, None)
        self._sprite = lru_cache(len(self._held) or 1)(self._prepared)

    def at(self, played_s: float, width: int, height: int) -> Sprite | None:
        """Time may only go forwards."""
        played_s += _ROUNDING_S
        if self._held:
            last_s = self._held[-1].at_s
            turned_s = last_s and last_s - abs(played_s % (2 * last_s) - last_s)
            index = bisect_right(self._held, turned_s + 2 * _ROUNDING_S, key=lambda f: f.at_s)
            self._shown = self._held[max(index - 1, 0)]
        while self._coming and self._coming.at_s <= played_s:
            self._shown, self._coming = self._coming, next(self._stream, None)
        return self._sprite(self._shown, width, height) if self._shown and width * height else None

    def _prepared(self, frame: Frame, width: int, height: int) -> Sprite:
        footage, mask = self._footage, None
        picture = self._cropped(frame.pixels.bgr())
        if footage.cut_out == "blue":
            mask = matting.before_blue(picture)
        elif footage.cut_out is not None:
            mask = matting.before(self._cropped(_still(footage.file, footage.cut_out)), picture)
        elif footage.outline:
            mask = matting.inside(footage.outline, picture)
        return Sprite(picture, mask).filling(width, height)

    def _cropped(self, picture: Picture) -> Picture:
        crop = np.multiply(self._footage.crop, picture.shape[1::-1] * 2)
        x, y, width, height = crop.astype(int).tolist()
        return picture[y : y + max(height, 1), x : x + max(width, 1)]


def _repeated(footage: Footage) -> Iterator[Frame]:
    yield from _once(footage)
    for repeat in itertools.count(1):
        if footage.from_s + (start_s := repeat * footage.length_s) >= footage.to_s:
            return
        yield from (Frame(start_s + frame.at_s, frame.pixels) for frame in _once(footage))


def _once(footage: Footage) -> Iterator[Frame]:
    """Yield the part's frames, timed from its start."""
    if footage.still is not None:
        yield Frame(0, ArrayPixels(_still(footage.file, footage.still)))
        return
    for frame in _frames(footage.file):
        if (at_s := frame.at_s - footage.skipped_s) >= footage.length_s:
            return
        if at_s >= 0:
            yield Frame(at_s, frame.pixels)


def _frames(file: Path) -> Iterator[Frame]:
    with open_path(file) as media:
        if isinstance(media, Photo):
            yield Frame(0, ArrayPixels(media.picture))
        else:
            yield from (event for event in media.events() if isinstance(event, Frame))


@lru_cache(8)
def _still(file: Path, at_s: float) -> Picture:
    frames = _frames(file)
    until = itertools.takewhile(lambda frame: frame.at_s <= at_s + _ROUNDING_S, frames)
    return deque(itertools.chain([next(frames)], until), 1)[0].pixels.bgr()
