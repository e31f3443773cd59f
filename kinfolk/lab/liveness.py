"""Measuring how soon people are taken for people, and how often pictures of them are."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.lab.filming import FRAMES_PER_S, Setting, Subject, film
from kinfolk.lab.media import segments_in
from kinfolk.lab.talking import is_for_fitting, read_clip
from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.detection import find_all
from kinfolk.sensing.vision.tracker import Tracker

_CLIPS_EACH = 4
_PERSON_S = 10
_BEFORE_SPEECH_S = 0.2
"""Lips part this long before the first sound."""
_MIN_QUIET_FRAMES = 10


@dataclass(frozen=True, eq=False)
class Clip:
    frames: list[Frame]
    subject: Subject
    quiet_frames: int


@dataclass(frozen=True)
class Trial:
    scene: str
    wait_s: float
    """From the face being found to its being taken for a person, which may be never."""
    alive_at_end: bool


@dataclass(frozen=True)
class Tally:
    scene: str
    scenes: int
    ever_alive: int
    alive_at_end: int
    median_wait_s: float | None


def read_clips(files: Iterable[MediaFile], networks: Networks, fitting: bool) -> Iterator[Clip]:
    """Give a few talking videos of each person in one half of the people."""
    taken: dict[str, int] = defaultdict(int)
    for file in files:
        person = Path(file.name).absolute().parent.name
        if is_for_fitting(person) != fitting or taken[person] == _CLIPS_EACH:
            continue
        frames, sound = read_clip(file)
        if sound is None or not (segments := segments_in(sound, networks.vad)):
            continue
        if faces := find_all(frames[0].pixels.bgr(), networks.face_detector):
            taken[person] += 1
            subject = Subject([frame.pixels.grey() for frame in frames], faces[0].box)
            quiet_s = segments[0].span_s[0] - _BEFORE_SPEECH_S
            yield Clip(frames, subject, round(quiet_s * FRAMES_PER_S))
    if not taken:
        raise BadInputError("This needs videos of several people talking, a sub-folder each.")


def try_clip(clip: Clip, networks: Networks, picture_s: float, seed: int) -> Iterator[Trial]:
    """The person in every setting that a person can be in, and their first frame as a picture."""
    person, seeds = clip.subject, iter(range(100 * seed, 100 * seed + 100))
    yield from watch("A person, as recorded", clip.frames, networks, to_end=False)
    for setting in (Setting.FIXED, Setting.SHAKEN, Setting.CARRIED):
        scene = "A person on the move" if setting is Setting.CARRIED else f"A person {setting}"
        frames = film(person, setting, _PERSON_S, next(seeds))
        yield from watch(scene, frames, networks, to_end=False)
    if clip.quiet_frames >= _MIN_QUIET_FRAMES:
        quiet = replace(person, pictures=person.pictures[: clip.quiet_frames])
        frames = film(quiet, Setting.FIXED, _PERSON_S, next(seeds))
        yield from watch("A person who sits still and never speaks", frames, networks)
    picture = replace(person, pictures=person.pictures[:1])
    for setting in Setting:
        frames = film(picture, setting, picture_s, next(seeds))
        yield from watch(f"A picture {setting}", frames, networks)


def watch(
    scene: str, frames: Iterable[Frame], networks: Networks, to_end: bool = True
) -> Iterator[Trial]:
    """Give nothing if no face is ever found. Unless `to_end`, stop at the first sign of life."""
    tracker, found_s, alive_s, alive = Tracker(networks), math.inf, math.inf, False
    for frame in frames:
        tracker.see(frame, ())
        for face in tracker.faces:
            face.steady, found_s = True, min(found_s, frame.at_s)
        if alive := any(face.liveness.alive for face in tracker.faces):
            alive_s = min(alive_s, frame.at_s)
            if not to_end:
                break
    if found_s < math.inf:
        yield Trial(scene, alive_s - found_s, alive)


def tally(trials: Iterable[Trial]) -> Iterator[Tally]:
    by_scene: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_scene[trial.scene].append(trial)
    for scene, some in sorted(by_scene.items()):
        waits_s = np.array([trial.wait_s for trial in some])
        median_s = float(np.median(waits_s))
        yield Tally(
            scene,
            len(some),
            int(np.isfinite(waits_s).sum()),
            sum(trial.alive_at_end for trial in some),
            median_s if median_s < math.inf else None,
        )
