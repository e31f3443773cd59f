"""The real daemon, held to one core, with more work than that core can do."""

import asyncio
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.lab.bench import programme, proxy, training, usage
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.programme import Moment
from kinfolk.lab.bench.running import Running, run_daemon
from kinfolk.lab.bench.stage import Stage
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import read_speech
from kinfolk.values import SAMPLE_RATE_HZ

CROWD = 20
_COLUMNS, _TILE = 5, (256, 180)
_SETTLE_S, _RECOVER_WITHIN_S = 15, 60
_STUDY = "room 0"


def overloads(
    home: Path, people: Sequence[Person], talk: Sequence[Moment], networks: Networks
) -> Iterator[Figure]:
    """Commands are the first two seconds of speech in the members' last files."""
    others = islice(cycle(people[1:]), CROWD)
    crowd = crowd_of([programme.talking(p.files[-1], programme.VGA, networks) for p in others])
    commands = [
        proxy.Spoken(person.name, read_speech(file, networks).audio[: 2 * SAMPLE_RATE_HZ])
        for person in people[: training.PEOPLE]
        for file in person.files[-2:]
    ]
    yield from overload(home, f"{CROWD} faces next door", talk, crowd, 1, commands)
    yield from overload(home, "8 rooms, one face in each", talk, talk, 7, commands)
    yield from overload(home, f"8 rooms, {CROWD} faces in 7", talk, crowd, 7, commands)


def crowd_of(talkers: Sequence[Sequence[Moment]]) -> list[Moment]:
    """Everybody talking at once, in a grid. The sound is that of the first."""
    moments = []
    for index, moment in enumerate(talkers[0]):
        jpegs = (talker[index % len(talker)].jpeg for talker in talkers)
        tiles = [cv2.resize(programme.picture_of(jpeg), _TILE) for jpeg in jpegs]
        rows = [np.hstack(tiles[first : first + _COLUMNS]) for first in range(0, CROWD, _COLUMNS)]
        moments.append(Moment(programme.jpeg_of(np.vstack(rows)), moment.audio))
    return moments


def overload(
    home: Path,
    scene: str,
    member: Sequence[Moment],
    load: Sequence[Moment],
    rooms: int,
    commands: Sequence[proxy.Spoken],
) -> Iterator[Figure]:
    """A member talks in a study, while so many other rooms are first empty and then show `load`."""
    height, width = programme.picture_of(load[0].jpeg).shape[:2]
    empty = programme.empty_room((width, height), 1)
    with ExitStack() as stack:
        run = stack.enter_context(asyncio.Runner()).run
        recogniser = run(asyncio.start_server(proxy.recognise, "127.0.0.1", 0))
        recogniser_port = stack.enter_context(closing(recogniser)).sockets[0].getsockname()[1]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        stage = stack.enter_context(closing(Stage(empty)))
        settings = "".join(
            f'[[rooms]]\nname = "loaded {n}"\n{stage.settings}' for n in range(rooms)
        )
        settings += f'[[rooms]]\nname = "satellite"\nwyoming_port = {port}\n'
        settings += f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{recogniser_port}"\nprefix = true\n'
        daemon = stack.enter_context(run_daemon(home, member, settings=settings, one_core=True))

        def is_named(command: proxy.Spoken) -> bool:
            text = run(proxy.say(port, command, proxy.DELIVERIES[0]))[1]
            return text.startswith(f"[{command.name}]")

        commands = list(filter(is_named, commands))
        stage.play(load)
        time.sleep(_SETTLE_S)
        pids, began_s = usage.family(daemon.process.pid), time.monotonic()
        spent_s = -sum(map(usage.cpu_s, pids))
        named, seen, behind = np.sum([(is_named(c), *_look(daemon)) for c in commands], axis=0)
        share = (spent_s + sum(map(usage.cpu_s, pids))) / (time.monotonic() - began_s)
        of = f"of {len(commands)}"
        yield Figure(f"{scene}: CPU with decoding", 100 * share, "% of a core")
        yield Figure(f"{scene}: commands still named", int(named), of)
        yield Figure(f"{scene}: checks with the member present by face", int(seen), of)
        yield Figure(f"{scene}: checks with a sensor behind", int(behind), of)
        stage.play(empty)
        yield from _recovery(daemon, scene, time.time())


def _look(daemon: Running) -> tuple[bool, bool]:
    present = daemon.ask("presence.who", room=_STUDY)
    states = [sensor["state"] for sensor in daemon.ask("presence.status")["sensors"]]
    return any(e["person"] and "face" in e["modalities"] for e in present), "behind" in states


def _recovery(daemon: Running, scene: str, ended: float) -> Iterator[Figure]:
    """Whatever is dated after the load has `ended` is dated later than it happened."""
    told: list[dict[str, Any]] = []
    behind_s = 0.0
    while (waited_s := time.time() - ended) < min(behind_s + _SETTLE_S, _RECOVER_WITHIN_S):
        told += [
            entry for entry in daemon.ask("presence.who") if entry["room"].startswith("loaded")
        ]
        told += filter(None, [daemon.ask("presence.spoke", room="loaded 0", within_s=60)])
        behind_s = waited_s if _look(daemon)[1] else behind_s
        time.sleep(0.25)
    latest_s = max(entry["last_seen"] for entry in told) - ended
    yield Figure(f"{scene}: latest date of an event, after the load's end", 1000 * latest_s, "ms")
    yield Figure(f"{scene}: still behind after the load's end", behind_s, "s")
