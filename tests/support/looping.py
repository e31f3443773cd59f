"""A camera and a microphone with somebody in front of them. Unlike files, they never run out."""

import time
from functools import partial
from itertools import cycle

from wyoming.audio import AudioChunk
from wyoming.event import write_event

from tests.support import samples
from tests.support.mjpeg import Mjpeg, noisy_picture
from tests.support.satellite import pcm
from tests.support.scenes import read_scene
from tests.support.wyoming_microphone import WyomingMicrophone

nobody = noisy_picture


def playing(name):
    """Return what a camera's `picture` takes to show them, as `nobody` shows no one."""
    frames = read_scene(samples.video(name, talking=False)).sized(320, 240).frames
    return partial(next, cycle(frames + frames[::-1]))


def camera_on(name):
    return Mjpeg(playing(name))


def microphone_on(name):
    sound = pcm(samples.speech(name, seconds=1))

    def talk(writer):
        for first in cycle(range(0, len(sound), 3200)):
            write_event(AudioChunk(16_000, 2, 1, sound[first : first + 3200]).event(), writer)
            time.sleep(0.1)

    return WyomingMicrophone(talk)
