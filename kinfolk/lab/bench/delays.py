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
from kinfolk.lab.bench.builds import Build, Install
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import View
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.stage import Stage

_NAME = "org.kinfolk.Identity1"
_QUERY_EVERY_S = 0.01
_AWAY_S = 3
_MISSED_S = 2
_LEAVE_AT_ONCE = "[presence]\nleave_after_s = 1\n"
"""So that each appearance is an arrival."""

_Key = tuple[str, str, float | None]
"""A measure, its unit and its goal as a ratio."""


def delays(setup: Setup) -> Iterator[Figure]:
    """The builds take turns. Each figure is the median of all rounds."""
    wall = setup.footage.moments(View.WALL)
    visits = _visits_between(setup.footage.moments(View.STUDIO), wall)
    found: dict[_Key, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(max(1, round(setup.seconds / 10))):
        for build in setup.builds:
            for key, value in _round(build, wall, visits, setup.seconds / 4):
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


def _visits_between(talk: Sequence[Moment], empty: Sequence[Moment]) -> list[Moment]:
    """Return the talk with an empty room after each clip."""
    away, visits = list(empty[: _AWAY_S * FRAMES_PER_S]), list(talk[:1])
    for moment in talk[1:]:
        visits += [*away, moment] if moment.cue == "face" else [moment]
    return visits + away


def _round(
    build: Build, wall: Sequence[Moment], visits: Sequence[Moment], query_s: float
) -> Iterator[tuple[_Key, float]]:
    with build.install() as install, closing(Stage(wall)) as stage:
        began_s = time.monotonic()
        with install.daemon(stage.rooms() + _LEAVE_AT_ONCE) as process:
            stage.await_viewers(process)
            yield ("from `run` to watching", "s", None), time.monotonic() - began_s
            time.sleep(_AWAY_S)
            yield from asyncio.run(_naming(install, stage, visits))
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


async def _connect(install: Install) -> MessageBus:
    return await MessageBus(install.environment["DBUS_SESSION_BUS_ADDRESS"]).connect()


async def _naming(
    install: Install, stage: Stage, programme: Sequence[Moment]
) -> list[tuple[_Key, float]]:
    """Time each cue, from the stage's socket to a signal with a name. A miss counts as endless."""
    signals: list[tuple[float, str]] = []

    def note(message: Message) -> None:
        is_news = message.message_type is MessageType.SIGNAL and message.interface == _NAME
        if is_news and (person := message.body[0].get("person")) and person.value:
            signals.append((time.monotonic(), message.member or ""))

    def wait_s(at_s: float, member: str) -> float:
        waits_s = (s - at_s for s, m in signals if m == member and 0 < s - at_s < _MISSED_S)
        return min(waits_s, default=np.inf)

    bus = await _connect(install)
    bus.add_message_handler(note)
    peer, rule = "org.freedesktop.DBus", f"type='signal',interface='{_NAME}'"
    await bus.call(Message(peer, "/", peer, "AddMatch", signature="s", body=[rule]))
    stage.play(programme)
    await asyncio.sleep(len(programme) / FRAMES_PER_S - 0.5)
    bus.disconnect()
    measures = {
        "face": ("from a face appearing to its name", "Arrived"),
        "silence": ("from the end of speech to its name", "Spoke"),
    }
    return [
        ((measures[cue][0], "ms", 1), 1000 * wait_s(at_s, measures[cue][1]))
        for at_s, cue in stage.cues
    ]


async def _queries(install: Install, meter: usage.Meter, seconds: float) -> list[float]:
    """Ask who is here a hundred times a second, while a sample moves to and fro between people."""
    samples = install.rows("samples")
    end_s, waits_s = time.monotonic() + seconds, []

    def refit() -> None:
        while time.monotonic() < end_s:
            install.run("confirm", samples[-1]["id"], "--as", samples[0]["person"])
            install.run("undo")

    bus, path = await _connect(install), f"/{_NAME.replace('.', '/')}"
    refitting = asyncio.create_task(asyncio.to_thread(refit))
    while not refitting.done():
        start_s = time.monotonic()
        reply = await bus.call(Message(_NAME, path, _NAME, "WhoIsHere", signature="s", body=[""]))
        waits_s.append(time.monotonic() - start_s)
        if reply.message_type is not MessageType.METHOD_RETURN:
            raise UnavailableError(f"The query failed: {reply.body}")
        if len(waits_s) % 10 == 0:
            meter.poll()
        await asyncio.sleep(_QUERY_EVERY_S)
    await refitting
    bus.disconnect()
    return waits_s
