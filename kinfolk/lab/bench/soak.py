"""Days of family life, replayed through a live room and its store, beside real daemons."""

import gc
import os
import select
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
from kinfolk.heap import release_memory
from kinfolk.household.household import Household
from kinfolk.lab.bench import usage
from kinfolk.lab.bench.ageing import backdate
from kinfolk.lab.bench.builds import Install
from kinfolk.lab.bench.delays import start_s
from kinfolk.lab.bench.figures import Figure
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
_SCENE_S, _FRAMES_PER_S = 7, 15
_VISIT = {
    "cut_out": "blue",
    "to_s": _SCENE_S,
    "path": [(0.2, -0.6, 0), (0.9, 0, 0), (5.6, 0, 0), (6.3, -0.6, 0)],
}
"""In and out over the edge. Whoever appeared at a cut would be taken for a screen."""
_SCREEN = [0.55, 0.02, 0.42, 0.32]
_FLAT = 1.05
_WATCHED = {"an empty room": View.WALL, "endless talk": View.STUDIO}
_DAILY = "MB a day"


@dataclass(frozen=True)
class _Reading:
    memory_mb: float
    open_files: int
    store_mb: float
    start_s: float


def soak(days: int, setup: Setup) -> Iterator[Figure]:
    readings, written_mb, learned, halfway = {}, [], 0, -(-days // 2)
    with ExitStack() as stack:
        daemons = {scene: _Bystander(stack, setup, view) for scene, view in _WATCHED.items()}
        install = stack.enter_context(setup.own.install())
        household = stack.enter_context(install.household(setup.footage.networks))
        life = _Life(household, setup.footage)
        for day in range(1, days + 1):
            before = usage.written_bytes(os.getpid())
            learned += life.pass_day()
            written_mb.append((usage.written_bytes(os.getpid()) - before) / 1e6)
            if day == halfway:
                for daemon in daemons.values():
                    daemon.count_afresh()
            if day in (1, halfway, days):
                readings[day] = _read(setup, install)
            backdate(household.store, 1)
        yield Figure("samples learned", learned, f"in {days} days")
        yield Figure("unknown people held", len(life.runner.state.groups.all()), "at the end")
        yield Figure("screens found", len(life.room.pipeline.perception.screens.screens), "of 1")
        yield from _growth(readings, days)
        yield Figure("written: a replayed day, median", median(written_mb), _DAILY)
        yield Figure("written: a replayed day, most", max(written_mb), _DAILY)
        for scene, daemon in daemons.items():
            yield Figure(f"written: the real daemon, {scene}", daemon.stop() / 1e6, _DAILY)


def _read(setup: Setup, install: Install) -> _Reading:
    gc.collect()  # The scenes' decoders, which are no part of the daemon.
    release_memory()
    return _Reading(
        usage.together_mb([os.getpid()]),
        len(list(Path("/proc/self/fd").iterdir())),
        install.home.store_file.stat().st_size / 1e6,
        min(start_s(setup, install) for _ in range(3)),
    )


def _growth(readings: dict[int, _Reading], days: int) -> Iterator[Figure]:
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
        """No two are alike in their clip, place, light, echo and loudness."""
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
            place = rng.uniform(0, 0.15), 0.5, 0.4, 0.5
            talker = _VISIT | {"file": self._any(people[rng.integers(len(people))]), "place": place}
            if footage.has("rooms"):
                talker["impulse_response"] = self._any(sorted(footage.path("rooms").iterdir()))
            clips.append(talker | {"gain_db": rng.uniform(-20, 0)})
        light = {"level": rng.uniform(0.5, 1.1), "left": rng.uniform(0, 0.4)}
        camera = {"frames_per_s": _FRAMES_PER_S, "noise": 2, "light": [light]}
        typed = {"name": kind, "seconds": _SCENE_S, "clips": clips, **camera}
        return Scene.model_validate(typed, context=footage.corpora)

    def _any(self, files: Sequence[Path]) -> Path:
        return files[int(self._rng.integers(len(files)))]


class _Bystander:
    """A real daemon, which watches one scene while the days are replayed."""

    def __init__(self, stack: ExitStack, setup: Setup, view: View) -> None:
        stage = stack.enter_context(closing(Stage(setup.footage.moments(view))))
        install = stack.enter_context(setup.own.install())
        self._process = stack.enter_context(install.daemon(stage.rooms()))
        stage.await_viewers(self._process)
        self._logged = 0
        self.count_afresh()

    def count_afresh(self) -> None:
        self._began_s, self._before = time.monotonic(), self._written_bytes()

    def stop(self) -> float:
        """Return its bytes a day. Stopping stores what it otherwise stores every ten minutes."""
        running, watched_s = self._written_bytes(), time.monotonic() - self._began_s
        self._process.terminate()
        os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
        books = self._written_bytes() - running
        return DAY_S * ((running - self._before) / watched_s + books / BOOKKEEPING_EVERY_S)

    def _written_bytes(self) -> int:
        """With its log, which a service's journal would write."""
        log = self._process.stderr
        assert log
        if select.select([log], [], [], 0)[0]:
            self._logged += len(os.read(log.fileno(), 2**20))
        return usage.written_bytes(self._process.pid) + self._logged
