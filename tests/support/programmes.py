"""Constructed programmes with cuts, split screens, voice-overs and strangers, and their scores."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.signal import butter, sosfilt

from kinfolk.values import SAMPLE_RATE_HZ
from tests.support.scenes import FPS, Scene, empty_room, read_scene, side_by_side

_KINDS = ("alone", "split screen", "alone", "over a face", "alone", "over nobody")


@dataclass(frozen=True)
class Shot:
    start_s: float
    end_s: float
    seen: tuple[str, ...]
    speaker: str
    speech_s: tuple[float, float]


def construct(clips, path, seed=0):
    """Use each of `clips`, pairs of a person and a file, once as the one that is heard.

    Whoever else is on screen moves their lips to words that are not heard.
    """
    rng = random.Random(seed)
    clips = rng.sample(clips, len(clips))
    shots, frames, sounds, at_s = [], [], [], 0.0
    for (speaker, file), kind in zip(clips, itertools.cycle(_KINDS)):
        scene = read_scene(file)
        scene = scene.lasting(len(scene.frames) / FPS)
        other, other_file = rng.choice([clip for clip in clips if clip[0] != speaker])
        if kind == "alone":
            seen = (speaker,)
        elif kind == "over nobody":
            seen, scene = (), empty_room(scene.duration_s).with_audio(scene)
        else:
            muted = read_scene(other_file).silent().lasting(scene.duration_s)
            if kind == "over a face":
                seen, scene = (other,), muted.with_audio(scene)
            else:
                halves = [part.sized(320, 240) for part in rng.sample([scene, muted], 2)]
                seen, scene = (speaker, other), side_by_side(*halves)
        frames += [cv2.imencode(".jpg", frame)[1] for frame in scene.sized(640, 480).frames]
        sounds.append(scene.audio)
        first_s, last_s = _loud_span_s(scene.audio)
        shots.append(
            Shot(at_s, at_s + scene.duration_s, seen, speaker, (at_s + first_s, at_s + last_s))
        )
        at_s += scene.duration_s
    Scene(_Unpacked(frames), np.concatenate(sounds)).write(path)
    return shots


class _Unpacked(list):
    """Frames held as JPEG, because minutes of them would fill the memory."""

    def __getitem__(self, index):
        return cv2.imdecode(super().__getitem__(index), cv2.IMREAD_COLOR)

    def __iter__(self):
        return (self[index] for index in range(len(self)))


def _loud_span_s(audio):
    """From the first to the last tenth of a second that stands out from the room's noise."""
    band = sosfilt(butter(4, (200, 4000), "band", fs=SAMPLE_RATE_HZ, output="sos"), audio)
    step = SAMPLE_RATE_HZ // 10
    levels_db = 20 * np.log10(band[: len(band) // step * step].reshape(-1, step).std(axis=1) + 1e-9)
    loud = np.flatnonzero(levels_db > max(np.percentile(levels_db, 15) + 4, levels_db.max() - 25))
    return loud[0] / 10, (loud[-1] + 1) / 10


def score(shots, rows, members):
    """Count frames, one for each person in them. For a stranger the right name is none."""
    tally = Counter()
    for shot in shots:
        for at_s in np.arange(shot.start_s + 0.5 / FPS, shot.end_s, 1 / FPS):
            now = [row for row in rows if row["start"] <= at_s < row["end"]]
            speaks = shot.speech_s[0] <= at_s < shot.speech_s[1]
            for key, people, due in ("seen", shot.seen, True), ("speaking", [shot.speaker], speaks):
                truth = Counter(person if person in members else None for person in people)
                given = Counter(row["person"] for row in now if row[key])
                tally[key, "wrong"] += sum(name is not None for name in given - truth)
                if due:
                    tally[key, "all"] += truth.total()
                    tally[key, "right"] += (truth & given).total()
    return tally
