"""The real daemon, held to one core, with more work than that core can do."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from kinfolk.app.remote import Remote
from kinfolk.home import Home
from kinfolk.lab.bench import proxy, usage
from kinfolk.lab.bench.figures import CORE, Figure
from kinfolk.lab.bench.footage import CROWD, HD, VGA, Size, View
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.stage import Stage

_SETTLE_S, _RECOVER_WITHIN_S = 15, 60
_STUDY = "room 0"


def overloads(setup: Setup) -> Iterator[Figure]:
    commands = proxy.commands_in(setup.footage, round(setup.seconds))
    for scene, view, size, rooms in (
        (f"{CROWD} faces next door", View.CROWD, HD, 1),
        ("8 rooms, one face in each", View.STUDIO, VGA, 7),
        (f"8 rooms, {CROWD} faces in 7", View.CROWD, HD, 7),
    ):
        if setup.wants(scene):
            yield from _overload(setup, scene, view, size, rooms, commands)


def _overload(
    setup: Setup, scene: str, view: View, size: Size, rooms: int, commands: Sequence[proxy.Spoken]
) -> Iterator[Figure]:
    """A member talks in a study, while so many other rooms are first empty and then show `view`."""
    member = setup.footage.moments(View.STUDIO)
    load, empty = (setup.footage.moments(shown, size) for shown in (view, View.WALL))
    with ExitStack() as stack:
        run = stack.enter_context(asyncio.Runner()).run
        recogniser = run(asyncio.start_server(proxy.recognise, "127.0.0.1", 0))
        recogniser_port = stack.enter_context(closing(recogniser)).sockets[0].getsockname()[1]
        study, stage = (stack.enter_context(closing(Stage(shown))) for shown in (member, empty))
        install, port = stack.enter_context(setup.own.install()), proxy.free_port()
        settings = study.rooms() + stage.rooms(rooms, "loaded")
        settings += proxy.satellite_settings(port, recogniser_port)
        process = stack.enter_context(install.daemon(settings, one_core=True))
        home = install.home
        time.sleep(_SETTLE_S)

        def is_named(command: proxy.Spoken) -> bool:
            text = run(proxy.say(port, command, proxy.DELIVERIES[0]))[1]
            return text.startswith(f"[{command.name}]")

        commands = list(filter(is_named, commands))
        stage.play(load)
        time.sleep(_SETTLE_S)
        meter = usage.Meter(process.pid)
        named, seen, behind = np.sum([(is_named(c), *_look(home)) for c in commands], axis=0)
        of = f"of {len(commands)}"
        yield Figure(f"{scene}: CPU", meter.read().cpu_percent, CORE)
        yield Figure(f"{scene}: commands still named", int(named), of)
        yield Figure(f"{scene}: checks with the member present by face", int(seen), of)
        yield Figure(f"{scene}: checks with a sensor behind", int(behind), of)
        stage.play(empty)
        yield from _recovery(home, scene, time.time())


def _ask(home: Home, operation: str, **arguments: object) -> Any:
    return Remote.require(home).call(operation, arguments)


def _look(home: Home) -> tuple[bool, bool]:
    present = _ask(home, "presence.who", room=_STUDY)
    states = [sensor["state"] for sensor in _ask(home, "presence.status")["sensors"]]
    return any(e["person"] and "face" in e["modalities"] for e in present), "behind" in states


def _recovery(home: Home, scene: str, ended: float) -> Iterator[Figure]:
    """Whatever is dated after the load has `ended` is dated later than it happened."""
    told: list[dict[str, Any]] = []
    behind_s = 0.0
    while (waited_s := time.time() - ended) < min(behind_s + _SETTLE_S, _RECOVER_WITHIN_S):
        stays = [e for e in _ask(home, "presence.who") if e["room"].startswith("loaded")]
        by_body = [stay for stay in stays if stay["held_by"] == "body"]
        told += [stay for stay in stays if stay not in by_body]
        told += filter(None, [_ask(home, "presence.spoke", room="loaded 0", within_s=60)])
        behind_s = waited_s if _look(home)[1] else behind_s
        time.sleep(0.25)
    latest_s = max((entry["last_seen"] for entry in told), default=-math.inf) - ended
    yield Figure(
        f"{scene}: latest date of a face or of speech, after the load's end", 1000 * latest_s, "ms"
    )
    yield Figure(f"{scene}: still behind after the load's end", behind_s, "s")
    held = sum(stay["last_seen"] > ended + _SETTLE_S / 2 for stay in by_body)
    yield Figure(f"{scene}: wrongly held by a body after the load's end", held, "stays")
