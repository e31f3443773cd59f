"""Days of family life, replayed through a live room and its store, beside real daemons."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from kinfolk.clock import now_s
from kinfolk.daemon.learning_worker import BOOKKEEPING_EVERY_S
from kinfolk.daemon.runner import Runner
from kinfolk.daemon.screen_keeper import ScreenKeeper
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.embeddings.runtime import release_memory
from kinfolk.household.household import Household
from kinfolk.lab.bench import usage
from kinfolk.lab.bench.ageing import backdate
from kinfolk.lab.bench.delays import start_s
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import SOURCES, Footage, View
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.stage import Stage
from kinfolk.lab.scenarios.composition import compose
from kinfolk.lab.scenarios.scenario import Scene
from kinfolk.sensing.events import Frame, Sound, Tick
from kinfolk.store.history import DAY_S

_FAMILY = 4
_DAY = ("member",) * 4 + ("visitor",) + ("member",) * 4 + ("visitor", "television", "both")
"""One scene an hour."""
_SCENE_S, _FRAMES_PER_S = 6, 15
_SEAT = {"cut_out": "blue", "place": [0.05, 0.5, 0.4, 0.5], "to_s": _SCENE_S - 1}
_SCREEN = [0.55, 0.02, 0.42, 0.32]
_FLAT = 1.05


@dataclass(frozen=True)
class _Reading:
    memory_mb: float
    open_files: int
    store_mb: float
    start_s: float


def soak(days: int, setup: Setup) -> Iterator[Figure]:
    with ExitStack() as stack:
        bystanders = _Bystanders(stack, setup)
        yield from _replayed(days, setup)
        yield from bystanders.figures()


def _replayed(days: int, setup: Setup) -> Iterator[Figure]:
    readings, written_mb, learned = {}, [], 0
    with setup.own.install() as install, install.household(setup.footage.networks) as household:
        life = _Life(household, setup.footage)
        for day in range(1, days + 1):
            before = usage.written_bytes(os.getpid())
            learned += life.pass_day()
            written_mb.append((usage.written_bytes(os.getpid()) - before) / 1e6)
            if day in (1, -(-days // 2), days):
                release_memory()
                readings[day] = _Reading(
                    usage.together_mb([os.getpid()]),
                    len(list(Path("/proc/self/fd").iterdir())),
                    install.home.store_file.stat().st_size / 1e6,
                    median(start_s(setup, install) for _ in range(3)),
                )
            backdate(household.store, 1)
        yield Figure("samples learned", learned, f"in {days} days")
        yield Figure("unknown people held", len(life.runner.state.groups.all()), "at the end")
        yield Figure("screens found", len(life.room.pipeline.perception.screens.screens), "of 1")
    last = readings.pop(days)
    for field, words, unit in (
        ("memory_mb", "memory", "MB"),
        ("open_files", "open files", "files"),
        ("store_mb", "the store's size", "MB"),
        ("start_s", "from `run` to watching", "s"),
    ):
        measured = partial(Figure, f"{words} on day {days}", getattr(last, field), unit)
        for day, earlier in readings.items():
            yield measured(f"day {day}", getattr(earlier, field), _FLAT if day > 1 else None)
        if not readings:
            yield measured()
    yield Figure("written in a replayed day, median", median(written_mb), "MB")
    yield Figure("written in a replayed day, most", max(written_mb), "MB")


class _Life:
    """Does what the daemon's threads do, at their intervals, on a clock that leaps."""

    def __init__(self, household: Household, footage: Footage) -> None:
        self.runner = Runner(household, SensorControl(household.store))
        (self.room,) = self.runner.rooms.values()
        self._screens = ScreenKeeper(household, self.runner.rooms.values)
        self._footage, self._rng, self._at_s = footage, np.random.default_rng(0), now_s()

    def pass_day(self) -> int:
        """Return how many samples were learned."""
        runner, learned = self.runner, 0
        kinds = dict(zip(range(0, DAY_S, 3600), _DAY, strict=False))
        for second in range(0, DAY_S, BOOKKEEPING_EVERY_S):
            if kind := kinds.get(second):
                runner.thread.call(partial(self._play, self._scene(kind)))
                learned += len(runner.learning.learn())
                self._screens.store()
            self._at_s += BOOKKEEPING_EVERY_S
            runner.thread.call(self._rest)
            runner.learning.keep_books(self.room.store_offsets)
        return learned

    def _play(self, scene: Scene) -> None:
        for event in compose(scene, self._at_s):
            assert isinstance(event, Frame | Sound)
            self.room.step(event)

    def _rest(self) -> None:
        self.room.step(Tick(self._at_s))
        for held in self.runner.state.groups, self.runner.state.sightings:
            held.expire(self._at_s)

    def _scene(self, kind: str) -> Scene:
        """No two are alike in their clip, light, echo and loudness."""
        footage, rng, clips = self._footage, self._rng, list[dict[str, Any]]()
        if footage.has(room := SOURCES[View.EMPTY_ROOM]):
            clips.append({"file": room, "still": 0})
        family = [member.unseen for member in footage.members[:_FAMILY]]
        others = [p.files for p in footage.studio[len(footage.members) :]] or family
        if kind in ("television", "both"):
            sitcom = SOURCES[View.SITCOM]
            shows = sorted(footage.path(sitcom).glob("members/*/*")) if footage.has(sitcom) else []
            show = self._any(shows or others[0])
            clips.append({"file": show, "place": _SCREEN, "gain_db": -10, "to_s": _SCENE_S})
        if kind != "television":
            people = others if kind == "visitor" else family
            talker = _SEAT | {"file": self._any(people[rng.integers(len(people))])}
            if footage.has("rooms"):
                talker["impulse_response"] = self._any(sorted(footage.path("rooms").iterdir()))
            clips.append(talker | {"gain_db": rng.uniform(-20, 0)})
        light = {"level": rng.uniform(0.5, 1.1), "left": rng.uniform(0, 0.4)}
        camera = {"frames_per_s": _FRAMES_PER_S, "noise": 2, "light": [light]}
        typed = {"name": kind, "seconds": _SCENE_S, "clips": clips, **camera}
        return Scene.model_validate(typed, context=footage.corpora)

    def _any(self, files: Sequence[Path]) -> Path:
        return files[int(self._rng.integers(len(files)))]


class _Bystanders:
    """Real daemons, which watch an empty room and endless talk while the days are replayed."""

    def __init__(self, stack: ExitStack, setup: Setup) -> None:
        self._daemons = {}
        for scene, view in ("an empty room", View.WALL), ("endless talk", View.STUDIO):
            for build in setup.builds:
                stage = stack.enter_context(closing(Stage(setup.footage.moments(view))))
                install = stack.enter_context(build.install())
                process = stack.enter_context(install.daemon(stage.rooms()))
                stage.await_viewers(process)
                began = time.monotonic(), usage.written_bytes(process.pid)
                self._daemons[scene, build.name] = process, *began

    def figures(self) -> Iterator[Figure]:
        """Stop them, since that stores the counts which they otherwise store every ten minutes."""
        daily_mb: dict[str, dict[str, float]] = {}
        for (scene, build), (process, began_s, before) in self._daemons.items():
            process.terminate()
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            written = usage.written_bytes(process.pid) - before
            written += len(process.communicate()[1])  # A service's log goes to the journal.
            daily_mb.setdefault(scene, {})[build] = (
                written / 1e6 * DAY_S / (time.monotonic() - began_s)
            )
        for scene, by_build in daily_mb.items():
            yield compared(f"written by the real daemon: {scene}", "MB a day", by_build)
