"""Drawn rooms with a screen in them, as grey pictures. None needs a model."""

from functools import cache

import cv2
import numpy as np

from tests.support import scenes

WIDTH, HEIGHT, FPS = 320, 240, 8
TELEVISION = ((0.55, 0.14), (0.92, 0.09), (0.92, 0.48), (0.55, 0.43))


@cache
def room(seed=0):
    """A shaded wall with furniture at all angles."""
    rng = np.random.default_rng(seed)
    wall = cv2.resize(rng.uniform(120, 170, (3, 4)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    for _ in range(45):
        shape = rng.uniform(0, (WIDTH, HEIGHT)), rng.uniform(10, 45, 2), rng.uniform(0, 90)
        cv2.fillConvexPoly(wall, cv2.boxPoints(shape).astype(np.int32), rng.uniform(75, 210))
    return wall


@cache
def _scenery(number):
    patches = np.random.default_rng(100 + number).uniform(30, 240, (6, 8))
    return cv2.resize(patches, (160, 120), interpolation=cv2.INTER_CUBIC)


def shot(number, at_s=0.0):
    """One of many different pictures, in which something sways as time goes."""
    picture = _scenery(number).copy()
    cv2.circle(picture, (round(80 + 14 * np.sin(3 * at_s)), 60), 12, 250 * (number % 2), -1)
    return picture


def programme(at_s):
    return shot(int(at_s // 3), at_s)


def blank(level=12):
    return np.full((120, 160), float(level))


def pasted(wall, picture, corners=TELEVISION):
    height, width = picture.shape
    whole = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    matrix = cv2.getPerspectiveTransform(whole, np.float32(corners) * np.float32((WIDTH, HEIGHT)))
    return cv2.warpPerspective(
        picture, matrix, (WIDTH, HEIGHT), wall.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )


def television(picture, corners=TELEVISION, wall=None):
    framed = cv2.copyMakeBorder(picture, 6, 6, 6, 6, cv2.BORDER_CONSTANT, value=15)
    return pasted(room() if wall is None else wall, framed, corners)


_NOISE = np.random.default_rng(0).normal(0, 1, (7, HEIGHT, WIDTH))


def filmed(scene, from_s, to_s, noise=2, fps=FPS):
    """Yield the time and the grey picture of each frame. `scene` gives a picture for a time."""
    for frame in range(round(from_s * fps), round(to_s * fps)):
        picture = scene(frame / fps) + noise * _NOISE[frame % len(_NOISE)]
        yield frame / fps, picture.clip(0, 255).astype(np.uint8)


def watch(finder, scene, from_s, to_s, *, people=(), ignore=(), **camera):
    """Show a finder a scene. Returns the first time at which it had a screen, or None."""
    found_s = None
    for at_s, grey in filmed(scene, from_s, to_s, **camera):
        finder.see(at_s, grey, ignore, people)
        if finder.screens and found_s is None:
            found_s = at_s
    return found_s


def as_scene(scene, seconds):
    """The same in colour, as a silent `Scene`."""
    greys = filmed(scene, 0, seconds, noise=0, fps=scenes.FPS)
    return scenes.Scene([cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) for _, grey in greys])


def switched_on(at_s):
    """A television that is found within 3 s."""
    return television(shot(1, at_s) if at_s > 1.5 else blank())
