"""How long the real daemon takes to name somebody, from the camera's socket to D-Bus."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from statistics import median

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from kinfolk.lab.bench import arrivals
from kinfolk.lab.bench.builds import BUS_NAME, Build, Install
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import VGA, View
from kinfolk.lab.bench.programme import FRAMES_PER_S, Codec, Moment
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.stage import Stage

_LEAVE_AT_ONCE = "[presence]\nleave_after_s = 1\n"
"""So that each appearance is an arrival."""
_MISSED_S = 4
_APART_S = 3.5
"""Between the daemons' programmes, so that they seldom have a newcomer at the same time."""
_SIGNALS = {"face": "Arrived", "silence": "Spoke"}
_DOZING = "from entering a still room to the name"


@dataclass(frozen=True)
class Named:
    at_s: float
    signal: str
    person: str


def waits_s(
    cues: Sequence[tuple[float, str]], named: Sequence[Named], cue: str, person: str
) -> list[float]:
    """From each such cue to the first name after it. None in time, or a wrong one, is endless."""
    found = []
    for cued_s in (at_s for at_s, kind in cues if kind == cue):
        after = (n for n in named if n.signal == _SIGNALS[cue] and 0 < n.at_s - cued_s < _MISSED_S)
        first = next(after, None)
        found.append(first.at_s - cued_s if first and first.person == person else math.inf)
    return found


def naming(setup: Setup) -> Iterator[Figure]:
    awake = {
        "face": "from a face appearing to its name",
        "silence": "from the end of speech to its name",
    }
    if any(map(setup.wants, awake.values())):
        talk = arrivals.between_sentences(setup.footage) * max(1, round(setup.seconds / 10))
        watchers = _watch(setup, {Codec.MJPEG: talk})
        for cue, measure in awake.items():
            yield from _figures(setup, measure, cue, watchers)
    dozing = {codec: f"{_DOZING}, {codec}" for codec in (Codec.MJPEG, Codec.H264)}
    codecs = [codec for codec, measure in dozing.items() if setup.wants(measure)]
    watchers = _watch(setup, {c: arrivals.into_a_still_room(setup.footage, c) for c in codecs})
    for codec in codecs:
        yield from _figures(setup, dozing[codec], "face", [w for w in watchers if w.codec is codec])


@dataclass
class _Watcher:
    build: Build
    install: Install
    stage: Stage
    codec: Codec
    programme: Sequence[Moment]
    cues: list[tuple[float, str]] = field(default_factory=list)
    named: list[Named] = field(default_factory=list)

    async def watch(self, after_s: float) -> None:
        bus = await MessageBus(self.install.bus_address).connect()
        bus.add_message_handler(self._note)
        peer, rule = "org.freedesktop.DBus", f"type='signal',interface='{BUS_NAME}'"
        await bus.call(Message(peer, "/", peer, "AddMatch", signature="s", body=[rule]))
        await asyncio.sleep(after_s)
        self.stage.play(self.programme)
        await asyncio.sleep(len(self.programme) / FRAMES_PER_S)
        self.cues = list(self.stage.cues)
        bus.disconnect()

    def _note(self, message: Message) -> None:
        is_news = message.message_type is MessageType.SIGNAL and message.interface == BUS_NAME
        if is_news and (person := message.body[0].get("person")) and person.value:
            self.named.append(Named(time.monotonic(), message.member or "", person.value))


def _watch(setup: Setup, programmes: dict[Codec, list[Moment]]) -> list[_Watcher]:
    """Each build watches each programme once, all in the same minutes."""
    watchers: list[_Watcher] = []

    async def together() -> None:
        await asyncio.gather(*(w.watch(n * _APART_S) for n, w in enumerate(watchers)))

    with ExitStack() as stack:
        for codec, programme in programmes.items():
            wall = setup.footage.moments(View.WALL, VGA, codec)
            for build in setup.builds:
                install = stack.enter_context(build.install())
                stage = stack.enter_context(closing(Stage(wall, codec)))
                settings = stage.rooms() + _LEAVE_AT_ONCE
                stage.await_viewers(stack.enter_context(install.daemon(settings)))
                watchers.append(_Watcher(build, install, stage, codec, programme))
        asyncio.run(together())
    return watchers


def _figures(
    setup: Setup, measure: str, cue: str, watchers: Sequence[_Watcher]
) -> Iterator[Figure]:
    person = setup.footage.members[0].name
    waits = {w.build.name: waits_s(w.cues, w.named, cue, person) for w in watchers}
    yield compared(measure, "ms", {name: 1000 * median(all_) for name, all_ in waits.items()}, 1)
    if measure.startswith(_DOZING):
        longest = {name: 1000 * max(all_) for name, all_ in waits.items()}
        yield compared(f"{measure}: longest", "ms", longest)
    missed: dict[str, float] = {name: all_.count(math.inf) for name, all_ in waits.items()}
    yield compared(f"{measure}: missed", f"of {len(waits[setup.own.name])}", missed)
