"""The speed and the memory of `kinfolk index`, on video of several lengths."""

import os
import re
import subprocess
import sys
import time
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
        command = [sys.executable, "-m", "kinfolk", "index", str(looped), f"-o{home}/index.html"]
        environment = os.environ | {"KINFOLK_HOME": str(home)}
        began_s, before_s, peak_kb = time.monotonic(), _children_cpu_s(), 0
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            # The peak that `getrusage` gives for a child includes that of its parent.
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kb = (
                    int(peak[1]) if (peak := re.search(r"VmHWM:\s+(\d+)", status)) else peak_kb
                )
                time.sleep(0.05)
        if process.returncode:
            raise KinfolkError("`kinfolk index` failed, so it was not measured.")
        speed = length_s / (_children_cpu_s() - before_s)
        by_clock = length_s / (time.monotonic() - began_s)
        yield Figure(f"index of {minutes:g} minutes: speed by the clock", by_clock, "× real time")
        yield Figure(f"index of {minutes:g} minutes: speed on one core", speed, "× real time")
        yield Figure(f"index of {minutes:g} minutes: peak memory", peak_kb * 1024 / 1e6, "MB")


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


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
