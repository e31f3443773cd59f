"""How long the real daemon takes to name somebody, to answer, to start and to stop."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from statistics import median

import numpy as np
from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench import usage
from kinfolk.lab.bench.builds import BUS_NAME, Build, Install
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import View
from kinfolk.lab.bench.naming import naming
from kinfolk.lab.bench.programme import Moment
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.stage import Stage

_QUERY_EVERY_S = 0.01
_SETTLE_S = 3

_Key = tuple[str, str, float | None]
"""A measure, its unit and its goal as a ratio."""


def delays(setup: Setup) -> Iterator[Figure]:
    yield from naming(setup)
    if not setup.matching:
        yield from _service(setup)


def _service(setup: Setup) -> Iterator[Figure]:
    """The builds take turns. Each figure is the median of all rounds."""
    wall = setup.footage.moments(View.WALL)
    found: dict[_Key, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(max(1, round(setup.seconds / 10))):
        for build in setup.builds:
            for key, value in _round(build, wall, setup.seconds / 4):
                found[key][build.name].append(value)
    for (measure, unit, goal), values in found.items():
        yield compared(measure, unit, {name: median(all_) for name, all_ in values.items()}, goal)


def start_s(setup: Setup, install: Install) -> float:
    """Time a daemon from its start until its camera is open."""
    with closing(Stage(setup.footage.moments(View.WALL))) as stage:
        began_s = time.monotonic()
        with install.daemon(stage.rooms()) as process:
            stage.await_viewers(process)
            return time.monotonic() - began_s


def _round(build: Build, wall: Sequence[Moment], query_s: float) -> Iterator[tuple[_Key, float]]:
    with build.install() as install, closing(Stage(wall)) as stage:
        began_s = time.monotonic()
        with install.daemon(stage.rooms()) as process:
            stage.await_viewers(process)
            yield ("from `run` to watching", "s", None), time.monotonic() - began_s
            time.sleep(_SETTLE_S)
            meter = usage.Meter(process.pid)
            waits_s = asyncio.run(_queries(install, meter, query_s))
            for words, rank in (("median", 50), ("99th percentile", 99)):
                wait_ms = 1000 * float(np.percentile(waits_s, rank))
                yield (f"D-Bus query during refits, {words}", "ms", 1), wait_ms
            yield ("memory at its peak during refits", "MB", None), meter.read().peak_mb
            began_s = time.monotonic()
            process.terminate()
            process.wait()
            yield ("from SIGTERM to the daemon's exit", "s", None), time.monotonic() - began_s


async def _queries(install: Install, meter: usage.Meter, seconds: float) -> list[float]:
    """Ask who is here a hundred times a second, while a sample moves to and fro between people."""
    samples = install.rows("samples")
    end_s, waits_s = time.monotonic() + seconds, []

    def refit() -> None:
        while time.monotonic() < end_s:
            install.run("confirm", samples[-1]["id"], "--as", samples[0]["person"])
            install.run("undo")

    bus, path = await MessageBus(install.bus_address).connect(), f"/{BUS_NAME.replace('.', '/')}"
    refitting = asyncio.create_task(asyncio.to_thread(refit))
    while not refitting.done():
        start_s = time.monotonic()
        query = Message(BUS_NAME, path, BUS_NAME, "WhoIsHere", signature="s", body=[""])
        reply = await bus.call(query)
        waits_s.append(time.monotonic() - start_s)
        if reply.message_type is not MessageType.METHOD_RETURN:
            raise UnavailableError(f"The query failed: {reply.body}")
        if len(waits_s) % 10 == 0:
            meter.poll()
        await asyncio.sleep(_QUERY_EVERY_S)
    await refitting
    bus.disconnect()
    return waits_s
