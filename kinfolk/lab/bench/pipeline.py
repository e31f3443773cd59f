"""A live room fed with decoded frames at full speed."""

import time
from collections.abc import Iterator

from kinfolk.daemon.room import LiveRoom
from kinfolk.daemon.runner import Runner
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.lab.bench.figures import CORE, Figure
from kinfolk.lab.bench.footage import SOURCES
from kinfolk.lab.bench.programme import FRAMES_PER_S, Decoded, decoded
from kinfolk.lab.bench.scenes import MJPEG
from kinfolk.lab.bench.setup import Setup
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.pixels import VideoPixels


def at_full_speed(setup: Setup) -> Iterator[Figure]:
    for scene in MJPEG:
        if not setup.wants(scene.name, SOURCES.get(scene.view)):
            continue
        frames = decoded(setup.footage.moments(scene.view, scene.size))
        count = round(setup.seconds * FRAMES_PER_S)
        with setup.own.install() as install, install.household(setup.footage.networks) as home:
            (room,) = Runner(home, SensorControl(home.store)).rooms.values()
            _play(room, frames, range(len(frames)))
            start_s = time.process_time()
            _play(room, frames, range(len(frames), len(frames) + count))
            share = (time.process_time() - start_s) / setup.seconds
        yield Figure(f"{scene.name}: CPU at full speed", 100 * share, CORE)


def _play(room: LiveRoom, loop: Decoded, indices: range) -> None:
    for index in indices:
        frame, audio = loop[index % len(loop)]
        room.step(Frame(index / FRAMES_PER_S, VideoPixels(frame)))
        room.step(Sound(index / FRAMES_PER_S, audio))
