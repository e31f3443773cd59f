"""What `index` and `enroll` take for small and large inputs, as whole processes."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench import usage
from kinfolk.lab.bench.builds import KINFOLK, Build
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import PHOTOS, SOURCES, View
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment, decoded
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.degrade import sensor_noise
from kinfolk.values import SAMPLE_RATE_HZ, Picture

_ALL_PHOTOS_FROM_S = 10
"""A run that watches scenes for less than this enrolls fewer photos."""
_PHONE_SIZE = 4000, 3000
_PORTRAIT_PX = 1000
"""The face is about 0.4 of a portrait's width, and so a tenth of the photo's."""
_READ_MEMORY_EVERY_S = 0.5
"""Reading it more often would take a noticeable share of a core from the command."""


def large_inputs(setup: Setup) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=setup.footage.cache) as name:
        folder, conversation = Path(name), SOURCES[View.CONVERSATION]
        output = f"-o{folder}/index.html"
        if setup.wants(words := "`index`, conversation, 720p", conversation):
            yield from _figures(setup, words, "index", setup.footage.path(conversation), output)
        if setup.wants("`index`, studio talk"):
            video, length_s = _long_talk(setup, 24 * setup.seconds, folder)
            words = f"`index`, studio talk, {length_s / 60:.0f} minutes at 480p"
            yield from _figures(setup, words, "index", video, output)
    share = min(setup.seconds / _ALL_PHOTOS_FROM_S, 1)
    for kind, most, shoot in (
        ("small portraits", 1000, sensor_noise),
        ("constructed 12 MP photos", 30, _as_by_a_phone),
    ):
        if setup.wants(words := f"`enroll`, {(count := round(share * most)):,} {kind}", PHOTOS):
            yield from _enroll_photos(setup, words, count, shoot)


def index_speed(setup: Setup, minutes: Iterable[float]) -> Iterator[Figure]:
    for wanted in minutes:
        with tempfile.TemporaryDirectory(dir=setup.footage.cache) as folder:
            video, length_s = _long_talk(setup, 60 * wanted, Path(folder))
            clock_s, cpu_s, peak_mb = _run(setup.own, ("index", video, f"-o{folder}/index.html"))
        what = f"index of {wanted:g} minutes"
        yield Figure(f"{what}: speed by the clock", length_s / clock_s, "× real time")
        yield Figure(f"{what}: speed on one core", length_s / cpu_s, "× real time")
        yield Figure(f"{what}: peak memory", peak_mb, "MB")


def _long_talk(setup: Setup, wanted_s: float, folder: Path) -> tuple[Path, float]:
    """Return a video of the studio's talk in a loop, and its length."""
    talk, once, looped = setup.footage.moments(View.STUDIO), folder / "a.mkv", folder / "b.mkv"
    _encode(talk, once)
    return looped, _loop(once, len(talk) / FRAMES_PER_S, wanted_s, looped)


def _enroll_photos(
    setup: Setup, measure: str, count: int, shoot: Callable[[Picture, np.random.Generator], Picture]
) -> Iterator[Figure]:
    """No corpus has so many photos of one person, so a member's come round again and again."""
    photos = sorted(setup.footage.path(PHOTOS).glob("*/*"))
    own = [photo for photo in photos if photo.parent == photos[0].parent]
    with tempfile.TemporaryDirectory(dir=setup.footage.cache) as folder:
        rng = np.random.default_rng(0)
        for number in range(count):  # With noise of its own, so that no file is like another.
            picture = np.asarray(cv2.imread(str(own[number % len(own)])), np.uint8)
            cv2.imwrite(f"{folder}/{number}.jpg", shoot(picture, rng))
        yield from _figures(setup, measure, "enroll", "New", folder)


def _as_by_a_phone(portrait: Picture, rng: np.random.Generator) -> Picture:
    """Enlarge a portrait, and put it anywhere before a blotched wall."""
    blotches = rng.integers(60, 200, (48, 64, 3), np.uint8)
    photo, side = np.asarray(cv2.resize(blotches, _PHONE_SIZE), np.uint8), _PORTRAIT_PX
    left, top = (rng.integers(length - side) for length in _PHONE_SIZE)
    photo[top : top + side, left : left + side] = cv2.resize(portrait, (side, side))
    return sensor_noise(photo, rng)


def _figures(setup: Setup, measure: str, *words: object) -> Iterator[Figure]:
    runs = {build.name: _run(build, words) for build in setup.builds}
    for index, (what, unit, goal) in enumerate(
        (("by the clock", "s", 0.5), ("CPU", "s", None), ("memory", "MB", None))
    ):
        yield compared(f"{measure}: {what}", unit, {n: run[index] for n, run in runs.items()}, goal)


def _run(build: Build, words: Sequence[object]) -> tuple[float, float, float]:
    """Return the seconds by the clock, those of CPU, and the largest reading of memory."""
    with build.install() as install, tempfile.TemporaryFile("w+") as said:
        began_s, before_s, peak_mb = time.monotonic(), usage.ended_children_cpu_s(), 0.0
        command, environment = [*KINFOLK, *map(str, words)], install.environment
        with subprocess.Popen(command, env=environment, stdout=said, stderr=said) as process:
            ended = os.pidfd_open(process.pid)  # `wait` with a timeout polls, up to 50 ms late.
            while not select.select([ended], [], [], _READ_MEMORY_EVERY_S)[0]:
                peak_mb = max(peak_mb, usage.together_mb(usage.family(process.pid)))
            os.close(ended)
        if process.returncode:
            said.seek(0)
            raise UnavailableError(f"`kinfolk {words[0]}` failed: {said.read()[-500:]}")
        return time.monotonic() - began_s, usage.ended_children_cpu_s() - before_s, peak_mb


def _encode(talk: Sequence[Moment], path: Path) -> None:
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", FRAMES_PER_S, {"preset": "veryfast", "bf": "0"})
        sound = file.add_stream("aac", SAMPLE_RATE_HZ, layout="mono")
        for index, moment in enumerate(talk):
            ((picture, audio),) = decoded([moment])
            if not index:
                codec = video.codec_context
                codec.width, codec.height = picture.width, picture.height
            picture = av.VideoFrame.from_ndarray(picture.to_ndarray(format="bgr24"), "bgr24")
            picture.pts, picture.time_base = index, Fraction(1, FRAMES_PER_S)
            samples = av.AudioFrame.from_ndarray(audio[None], "flt", "mono")
            samples.sample_rate, samples.pts = SAMPLE_RATE_HZ, index * len(audio)
            file.mux(video.encode(picture) + sound.encode(samples))
        file.mux(video.encode() + sound.encode())


def _loop(source: Path, source_s: float, wanted_s: float, path: Path) -> float:
    """Repeat a file, whose frames are stored in order, without encoding it again.

    Returns the new length.
    """
    period_s = source_s + 0.2  # The encoders' last packets reach past the end.
    times = max(round(wanted_s / period_s), 1)
    with av.open(str(path), "w") as file:
        with av.open(str(source)) as once:
            streams = [file.add_stream_from_template(stream) for stream in once.streams]
        for turn in range(times):
            with av.open(str(source)) as once:
                for packet in once.demux():
                    if packet.pts is not None and packet.time_base:
                        packet.pts += round(turn * period_s / packet.time_base)
                        packet.dts = packet.pts
                        packet.stream = streams[packet.stream.index]
                        file.mux(packet)
    return times * period_s
