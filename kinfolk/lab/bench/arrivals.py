"""Programmes in which a member comes and goes."""

from collections.abc import Iterator
from itertools import cycle, islice

from kinfolk.lab.bench.footage import VGA, Footage, View
from kinfolk.lab.bench.programme import FRAMES_PER_S, KEY_FRAME_EVERY, Codec, Moment, Shot

_PAUSE_S = 3
"""Too short for a camera to doze, after speech."""
_STILL_FOR = 7 * KEY_FRAME_EVERY
"""Frames. Long enough for a camera to doze, and to learn the sizes of a still room's packets."""
_VISIT_FOR = 3 * KEY_FRAME_EVERY // 2
_ENTERS_IN = 5
_VISITS = 5
_VISITOR_SIZE = 320, 320


def between_sentences(footage: Footage) -> list[Moment]:
    """The studio's talk, with the bare wall before each clip and after the last."""
    pause = footage.moments(View.WALL)[: _PAUSE_S * FRAMES_PER_S]
    visits: list[Moment] = []
    for moment in footage.moments(View.STUDIO):
        visits += [*pause, moment] if moment.cue == "face" else [moment]
    return visits + pause


def into_a_still_room(footage: Footage, codec: Codec) -> list[Moment]:
    """Silent visits, whose starts are spread evenly over the time between two key frames.

    It is encoded in one piece, because a join would change the packets' size and wake the decoder.
    """
    return footage.recorded("ARRIVALS", _silent_visits(footage), codec, made_by=__file__)


def _silent_visits(footage: Footage) -> Iterator[Shot]:
    wall = next(footage.shots(View.WALL, VGA))
    clips: list[list[Shot]] = []
    for shot in footage.shots(View.STUDIO, _VISITOR_SIZE):
        if shot.cue == "face":
            clips.append([])
        clips[-1].append(shot)
    step, shown = KEY_FRAME_EVERY // _VISITS, 0
    for number, clip in enumerate(islice(cycle(clips), _VISITS)):
        start = _STILL_FOR + number * (_STILL_FOR + KEY_FRAME_EVERY + step) + step // 2
        yield from [wall] * (start - shown)
        for index, shot in enumerate(islice(cycle(clip + clip[::-1]), _VISIT_FOR)):
            yield _entering(wall, shot, index)
        shown = start + _VISIT_FOR
    yield from [wall] * FRAMES_PER_S


def _entering(wall: Shot, visitor: Shot, index: int) -> Shot:
    """The visitor slides in from the left. A cut of the whole picture would be easy to notice."""
    width, height = _VISITOR_SIZE
    inside = width * min(index + 1, _ENTERS_IN) // _ENTERS_IN
    picture = wall.picture.copy()
    picture[-height:, :inside] = visitor.picture[:, -inside:]
    return Shot(picture, cue="" if index else "face")
