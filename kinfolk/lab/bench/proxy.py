"""The delay that the speech-to-text proxy adds, with a recogniser that takes no time at all."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import async_read_event, async_write_event

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.media import pcm_of
from kinfolk.lab.private_bus import private_bus
from kinfolk.values import SAMPLE_RATE_HZ, Audio

_FORMAT = (SAMPLE_RATE_HZ, 2, 1)
_CHUNK_SAMPLES = 512
_START_S = 120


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


def proxy_delay(home: Path, commands: Sequence[Spoken]) -> Iterator[Figure]:
    """Time the end of the sound to the transcript, less the same without the proxy."""
    with ExitStack() as stack:
        run = stack.enter_context(asyncio.Runner()).run
        recogniser = run(asyncio.start_server(recognise, "127.0.0.1", 0))
        direct_port = stack.enter_context(closing(recogniser)).sockets[0].getsockname()[1]
        port = stack.enter_context(_proxy(home, direct_port))
        direct_s = min(run(say(direct_port, c, DELIVERIES[0]))[0] for c in commands[:3])
        for delivery in DELIVERIES:
            answers = [run(say(port, command, delivery)) for command in commands]
            yield from _figures(delivery.words, commands, answers, direct_s)


def _figures(
    how: str, commands: Sequence[Spoken], answers: Sequence[tuple[float, str]], direct_s: float
) -> Iterator[Figure]:
    added_ms = [1000 * (wait_s - direct_s) for wait_s, _ in answers]
    texts = [text for _, text in answers]
    right = sum(text.startswith(f"[{c.name}]") for c, text in zip(commands, texts, strict=True))
    named = sum(text.startswith("[") for text in texts)
    yield Figure(f"{how}: added delay, median", float(np.median(added_ms)), "ms")
    yield Figure(f"{how}: added delay, longest", max(added_ms), "ms")
    yield Figure(f"{how}: named rightly before the transcript", right, f"of {len(commands)}")
    yield Figure(f"{how}: named wrongly", named - right, f"of {len(commands)}")


@contextmanager
def _proxy(home: Path, recogniser_port: int) -> Iterator[int]:
    """Run the real daemon, with a real bus and a real broker, and give its proxy's port."""
    if not (mosquitto := shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise UnavailableError("This needs mosquitto. Install the package of that name.")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, broker_port = a.getsockname()[1], b.getsockname()[1]
    (home / "config.toml").write_text(
        f'[[rooms]]\nname = "bench"\nwyoming_port = {port}\n'
        f'[mqtt]\nhost = "127.0.0.1"\nport = {broker_port}\n'
        f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{recogniser_port}"\nprefix = true\n'
    )
    with ExitStack() as stack:
        bus = stack.enter_context(private_bus())
        environment = os.environ | {"KINFOLK_HOME": str(home), "DBUS_SESSION_BUS_ADDRESS": bus}
        for command in (
            [mosquitto, "-p", str(broker_port)],
            [sys.executable, "-m", "kinfolk", "run"],
        ):
            process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(process).terminate)
        deadline_s = time.monotonic() + _START_S
        while not (home / "control.sock").exists():
            if process.poll() is not None or time.monotonic() > deadline_s:
                raise UnavailableError("The daemon did not start. Try `kinfolk doctor`.")
            time.sleep(0.1)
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
