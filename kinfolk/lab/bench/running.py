"""The real daemon, on a private bus, in front of the stage."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from kinfolk.app.remote import Remote
from kinfolk.errors import UnavailableError
from kinfolk.home import Home
from kinfolk.lab.bench import usage
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment
from kinfolk.lab.bench.stage import Stage
from kinfolk.lab.private_bus import private_bus

_NAME = "org.kinfolk.Identity1"
_COMMAND = (sys.executable, "-m", "kinfolk")
_START_S = 120
_WARM_UP_S = 8
_QUERY_EVERY_S = 0.01


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[str]
    stage: Stage
    bus_address: str
    environment: dict[str, str]

    def ask(self, operation: str, **arguments: object) -> Any:
        return Remote.require(Home.at(Path(self.environment["KINFOLK_HOME"]))).call(
            operation, arguments
        )

    def command(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*_COMMAND, *words], env=self.environment, capture_output=True, text=True
        )


@contextmanager
def run_daemon(
    home: Path,
    programme: Sequence[Moment],
    rooms: int = 1,
    settings: str = "",
    one_core: bool = False,
) -> Iterator[Running]:
    """With no other settings, people leave after a second, so each appearance is an arrival."""
    with ExitStack() as stack:
        stage = stack.enter_context(closing(Stage(programme)))
        address = stack.enter_context(private_bus())
        own = "".join(f'[[rooms]]\nname = "room {n}"\n{stage.settings}' for n in range(rooms))
        (home / "config.toml").write_text(own + (settings or "[presence]\nleave_after_s = 1\n"))
        environment = os.environ | {"KINFOLK_HOME": str(home), "DBUS_SESSION_BUS_ADDRESS": address}
        process = stack.enter_context(
            subprocess.Popen([*_COMMAND, "run"], env=environment, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(process.terminate)
        if one_core:  # Before it has begun any thread or child, so they all inherit this.
            os.sched_setaffinity(process.pid, [min(os.sched_getaffinity(0))])
        running = Running(process, stage, address, environment)
        deadline_s = time.monotonic() + _START_S
        while running.command("who").returncode:
            if process.poll() is not None or time.monotonic() > deadline_s:
                process.kill()
                raise UnavailableError(f"The daemon did not start: {process.communicate()[1]}")
        time.sleep(_WARM_UP_S)
        yield running


def cost(running: Running, scene: str, seconds: float) -> Iterator[Figure]:
    """The daemon's own process does all but the decoding, which its children do."""
    pids = usage.family(running.process.pid)
    before, start_s, memory_mb = [usage.cpu_s(pid) for pid in pids], time.monotonic(), 0.0
    for _ in range(4):
        time.sleep(seconds / 4)
        memory_mb = max(memory_mb, usage.together_mb(pids))
    spent = (np.array([usage.cpu_s(pid) for pid in pids]) - before) / (time.monotonic() - start_s)
    yield Figure(f"{scene}: CPU, decoding aside", 100 * spent[0], "% of a core")
    yield Figure(f"{scene}: CPU with decoding", 100 * spent.sum(), "% of a core")
    yield Figure(f"{scene}: memory of all processes", memory_mb, "MB")


def delays(running: Running, programme: Sequence[Moment], rounds: int) -> Iterator[Figure]:
    """Time each cue, from the stage's socket to a signal with a name. A miss counts as endless."""
    signals: list[tuple[float, str]] = []

    def note(message: Message) -> None:
        is_news = message.message_type is MessageType.SIGNAL and message.interface == _NAME
        if is_news and message.body[0]["person"].value:
            signals.append((time.monotonic(), message.member or ""))

    async def listen() -> None:
        bus = await MessageBus(running.bus_address).connect()
        bus.add_message_handler(note)
        peer = "org.freedesktop.DBus"
        rule = f"type='signal',interface='{_NAME}'"
        await bus.call(Message(peer, "/", peer, "AddMatch", signature="s", body=[rule]))
        running.stage.play(programme)
        await asyncio.sleep(rounds * len(programme) / FRAMES_PER_S)
        bus.disconnect()

    asyncio.run(listen())
    for cue, member, measure in (
        ("face", "Arrived", "from a face appearing to its name"),
        ("silence", "Spoke", "from the end of speech to its name"),
    ):
        waits_s = [
            min((s - at_s for s, m in signals if m == member and 0 < s - at_s < 2), default=np.inf)
            for at_s, kind in running.stage.cues
            if kind == cue
        ]
        yield Figure(f"{measure}, median of {len(waits_s)}", 1000 * median(waits_s), "ms")


def queries(running: Running, retrain: Callable[[], object], seconds: float) -> Iterator[Figure]:
    """Ask who is here a hundred times a second, while the daemon refits without a break."""
    waits_s: list[float] = []
    refits = 0

    async def keep_retraining() -> None:
        nonlocal refits
        while True:
            await asyncio.to_thread(retrain)
            refits += 1

    async def ask() -> None:
        bus = await MessageBus(running.bus_address).connect()
        retraining = asyncio.create_task(keep_retraining())
        end_s = time.monotonic() + seconds
        while (start_s := time.monotonic()) < end_s:
            path = f"/{_NAME.replace('.', '/')}"
            reply = await bus.call(
                Message(_NAME, path, _NAME, "WhoIsHere", signature="s", body=[""])
            )
            waits_s.append(time.monotonic() - start_s)
            if reply.message_type is not MessageType.METHOD_RETURN:
                raise UnavailableError(f"The query failed: {reply.body}")
            await asyncio.sleep(_QUERY_EVERY_S)
        retraining.cancel()
        with suppress(asyncio.CancelledError):
            await retraining
        bus.disconnect()

    asyncio.run(ask())
    measure = f"D-Bus query, 99th percentile of {len(waits_s)} during {refits} refits"
    yield Figure(measure, 1000 * float(np.percentile(waits_s, 99)), "ms")


def who(running: Running) -> Iterator[Figure]:
    waits_s = []
    for _ in range(11):
        start_s = time.monotonic()
        running.command("who").check_returncode()
        waits_s.append(time.monotonic() - start_s)
    yield Figure("`kinfolk who`, the whole process, median", median(waits_s), "s")


def stop(running: Running) -> Iterator[Figure]:
    start_s = time.monotonic()
    running.process.terminate()
    running.process.wait()
    yield Figure("from SIGTERM to the daemon's exit", time.monotonic() - start_s, "s")
