"""The delay that the speech-to-text proxy adds, with a recogniser that takes no time at all."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median

import numpy as np
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import async_read_event, async_write_event

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench.builds import Build
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import Footage
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.corpus.reading import read_speech
from kinfolk.lab.media import pcm_of
from kinfolk.values import SAMPLE_RATE_HZ, Audio

_FORMAT = (SAMPLE_RATE_HZ, 2, 1)
_CHUNK_SAMPLES = 512


@dataclass(frozen=True)
class Spoken:
    name: str
    audio: Audio


@dataclass(frozen=True)
class Delivery:
    words: str
    silence_s: float
    in_real_time: bool


DELIVERIES = (
    Delivery("as Home Assistant sends it", 0.7, True),
    Delivery("cut off at the last word", 0.0, True),
    Delivery("sent all at once", 0.0, False),
)


def commands_in(footage: Footage, count: int, speech_s: float = 2) -> list[Spoken]:
    """The start of the speech in the members' last files."""
    by_member = ([(m.name, file) for file in m.unseen[::-1]] for m in footage.members)
    files = [file for turn in zip_longest(*by_member) for file in turn if file][:count]
    return [
        Spoken(name, read_speech(file, footage.networks).audio[: round(speech_s * SAMPLE_RATE_HZ)])
        for name, file in files
    ]


def added_delay(setup: Setup, speech_s: float = 2) -> Iterator[Figure]:
    """Time the end of the sound to the transcript, less the same without the proxy."""
    commands = commands_in(setup.footage, max(1, round(setup.seconds / 2)), speech_s)
    with ExitStack() as stack:
        run = stack.enter_context(asyncio.Runner()).run
        recogniser = run(asyncio.start_server(recognise, "127.0.0.1", 0))
        direct_port = stack.enter_context(closing(recogniser)).sockets[0].getsockname()[1]
        ports = {b.name: stack.enter_context(_proxy(b, direct_port)) for b in setup.builds}
        direct_s = run(say(direct_port, commands[0], DELIVERIES[0]))[0]
        right, wrong = dict.fromkeys(ports, 0.0), dict.fromkeys(ports, 0.0)
        for delivery in DELIVERIES:
            added_ms: dict[str, list[float]] = {name: [] for name in ports}
            for command in commands:
                for name, port in ports.items():
                    wait_s, text = run(say(port, command, delivery))
                    added_ms[name].append(1000 * (wait_s - direct_s))
                    right[name] += (is_right := text.startswith(f"[{command.name}]"))
                    wrong[name] += text.startswith("[") and not is_right
            medians = {name: median(each) for name, each in added_ms.items()}
            yield compared(f"added delay, {delivery.words}", "ms", medians, max_ratio=1)
    of = f"of {len(commands) * len(DELIVERIES)}"
    yield compared("named rightly before the transcript", of, right)
    yield compared("named wrongly", of, wrong)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def satellite_settings(port: int, recogniser_port: int) -> str:
    return (
        f'[[rooms]]\nname = "satellite"\nwyoming_port = {port}\n'
        f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{recogniser_port}"\nprefix = true\n'
    )


@contextmanager
def _proxy(build: Build, recogniser_port: int) -> Iterator[int]:
    """Run the real daemon, with a real bus and a real broker, and give its proxy's port."""
    if not (mosquitto := shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise UnavailableError("This needs mosquitto. Install the package of that name.")
    with ExitStack() as stack:
        install = stack.enter_context(build.install())
        port, broker_port = free_port(), free_port()
        broker = subprocess.Popen([mosquitto, "-p", str(broker_port)], stderr=subprocess.DEVNULL)
        stack.callback(stack.enter_context(broker).terminate)
        mqtt = f'[mqtt]\nhost = "127.0.0.1"\nport = {broker_port}\n'
        stack.enter_context(install.daemon(satellite_settings(port, recogniser_port) + mqtt))
        yield port


async def recognise(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(asyncio.CancelledError):
        while event := await async_read_event(reader):
            if AudioStop.is_type(event.type):
                await async_write_event(Transcript("lights on").event(), writer)


async def say(port: int, command: Spoken, delivery: Delivery) -> tuple[float, str]:
    audio = np.pad(command.audio, (0, round(delivery.silence_s * SAMPLE_RATE_HZ)))
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(AudioStart(*_FORMAT).event())
        start_s = time.monotonic()
        for first in range(0, len(audio), _CHUNK_SAMPLES):
            if delivery.in_real_time:
                await asyncio.sleep(start_s + first / SAMPLE_RATE_HZ - time.monotonic())
            chunk = AudioChunk(*_FORMAT, pcm_of(audio[first : first + _CHUNK_SAMPLES]))
            await client.write_event(chunk.event())
        stop_s = time.monotonic()
        await client.write_event(AudioStop().event())
        if (answer := await client.read_event()) is None or not Transcript.is_type(answer.type):
            raise UnavailableError("The proxy gave no transcript.")
        return time.monotonic() - stop_s, Transcript.from_event(answer).text
