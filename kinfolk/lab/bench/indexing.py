"""The speed and the memory of `kinfolk index`, on video of several lengths."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av

from kinfolk.errors import KinfolkError
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment, decoded
from kinfolk.values import SAMPLE_RATE_HZ


def index_cost(
    home: Path, talk: Sequence[Moment], lengths_min: Sequence[float]
) -> Iterator[Figure]:
    """Run the whole command, start-up and HTML included, on one person talking in a loop."""
    once, looped = home / "once.mkv", home / "looped.mkv"
    _encode(talk, once)
    for minutes in lengths_min:
        length_s = _loop(once, len(talk) / FRAMES_PER_S, minutes * 60, looped)
        command = [sys.executable, "-m", "kinfolk", "index", looped, "-o", home / "index.html"]
        environment = os.environ | {"KINFOLK_HOME": str(home)}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            _, status, used = os.wait4(process.pid, 0)
        if status:
            raise KinfolkError("`kinfolk index` failed, so it was not measured.")
        speed = length_s / (used.ru_utime + used.ru_stime)
        yield Figure(f"index of {minutes:g} minutes: speed on one core", speed, "× real time")
        yield Figure(
            f"index of {minutes:g} minutes: peak memory", used.ru_maxrss * 1024 / 1e6, "MB"
        )


def _encode(talk: Sequence[Moment], path: Path) -> None:
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", FRAMES_PER_S, {"preset": "veryfast", "bf": "0"})
        sound = file.add_stream("aac", SAMPLE_RATE_HZ, layout="mono")
        for index, moment in enumerate(talk):
            ((picture, audio),) = decoded([moment])
            if not index:
                video.width, video.height = picture.width, picture.height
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
