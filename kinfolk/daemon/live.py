"""The live driver: one thread steps every room's pipeline, and another evolves the galleries."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.clock import now_s
from kinfolk.daemon.commands import EXPIRES_AFTER_S
from kinfolk.daemon.household import Household
from kinfolk.daemon.learner import Learner
from kinfolk.daemon.news import News, Presence, Speech, Topic
from kinfolk.daemon.review.questions import recall_kept
from kinfolk.daemon.room import LiveRoom, Sensor
from kinfolk.embeddings.runtime import release_memory
from kinfolk.errors import KinfolkError
from kinfolk.sensing.events import Event, SensorState, Tick
from kinfolk.sensing.live.inbox import Inbox
from kinfolk.sensing.live.sensors import Sensors

log = logging.getLogger(__name__)

TICK_S = 0.25
# Counts and clock offsets can wait, and a memory card lasts longer if they do.
BOOKKEEPING_EVERY_S = 600
LOG_AGAIN_AFTER_S = 86_400
# While somebody talks, the networks leave about a megabyte a second of holes in the heap.
RELEASE_EVERY_S = 8


class Live:
    def __init__(self, household: Household) -> None:
        self.learner = Learner(household)
        self.progress = 0
        """Counts the rounds that the pipeline has finished without failing."""
        self._household = household
        self._arbiter = Arbiter(household.galleries)
        self.rooms = {
            room.name: LiveRoom(room, household, self._arbiter, self.learner)
            for room in household.settings.rooms
        }
        self._inbox = Inbox()
        self._open: dict[str, Sensors] = {}
        self._paused = False
        self._stepping = threading.RLock()
        self._switching = threading.Lock()
        self._stopped = threading.Event()
        self._logged_s: dict[tuple[str, type], float] = {}

    def start(self) -> None:
        recall_kept(self._household)
        self._household.live = self
        self._household.switch.apply = self._switch
        self._switch()
        for work in (self._sense, self._keep_evolving):
            threading.Thread(target=work, name=work.__name__, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._switch()
        self._attempt("Bookkeeping", self._keep_books)

    def present(self, room: str = "") -> list[Presence]:
        return [entry for live in self._chosen(room) for entry in live.present]

    def last_speech(self, room: str, within_s: float) -> Speech | None:
        return self._latest([live.last_speech for live in self._chosen(room)], within_s)

    def last_command(self, room: str) -> Speech | None:
        return self._latest([live.last_command for live in self._chosen(room)], EXPIRES_AFTER_S)

    def _latest(self, spoken: list[tuple[float, Speech] | None], within_s: float) -> Speech | None:
        at_s, speech = max(filter(None, spoken), key=lambda last: last[0], default=(0.0, None))
        if speech is None or not now_s() - at_s <= within_s:
            return None
        return replace(speech, person=self._household.names().get(speech.id or ""))

    def sensors(self) -> list[Sensor]:
        return [sensor for live in self.rooms.values() for sensor in live.sensors.values()]

    @contextmanager
    def stepping(self) -> Iterator[Arbiter]:
        """Have the arbiter and the rooms to oneself. Take the household's lock first or never."""
        with self._stepping:
            self._arbiter.galleries = self._household.galleries
            yield self._arbiter

    def evolve(self) -> None:
        with self.stepping() as arbiter:
            strangers = arbiter.strangers()
        self.learner.evolve(strangers)

    def republish(self) -> None:
        with self.stepping():
            for live in self.rooms.values():
                live.publish()

    def forget(self, person_id: str) -> None:
        with self.stepping() as arbiter:
            arbiter.forget(person_id)
            for live in self.rooms.values():
                live.drop(person_id)

    def doubt(self, person_id: str, room: str | None) -> None:
        """A user said that a name was wrong: what rested on it must be shown again."""
        self.learner.drop_lessons()
        with self.stepping() as arbiter:
            arbiter.forget(person_id)
            if room is not None:
                self.rooms[room].drop(person_id)

    def _chosen(self, room: str) -> list[LiveRoom]:
        if room:
            return [self.rooms[self._household.settings.room(room).name]]
        return list(self.rooms.values())

    def _switch(self) -> None:
        """Open and close devices to match the switch. Returns once they are released."""
        switch = self._household.switch
        with self._switching:
            paused, was_paused = switch.paused, self._paused
            self._paused = paused
            off = paused or self._stopped.is_set()
            wanted = {name for name in self.rooms if not (off or switch.is_lent(name))}
            # The devices close before anything that could wait for the store, or fail with it.
            closed = self._open.keys() - wanted
            for name in closed:
                self._open.pop(name).close()
            for name, live in self.rooms.items():
                if name not in wanted:
                    self._rest_room(live, name in closed, paused)
                elif name not in self._open:
                    self._open_room(live)
        if paused != was_paused:
            log.info("Paused: the sensors are closed." if paused else "Resumed.")
            self._household.news.tell(News(Topic.CHANGED))

    def _open_room(self, live: LiveRoom) -> None:
        with self.stepping():
            self._restart(live)  # An enrollment in the meantime may have found the clock offset.
            for modality in live.sensors:
                live.set_state(modality, SensorState.STARTING)
            self._open[live.room.name] = Sensors(live.room, self._inbox)

    def _restart(self, live: LiveRoom) -> None:
        self._attempt(f"Restarting {live.room.name}", live.restart)

    def _rest_room(self, live: LiveRoom, was_open: bool, paused: bool) -> None:
        with self.stepping():
            if was_open:
                self._attempt("Bookkeeping", lambda: self._keep_offset(live))
                self._restart(live)
            if paused:
                live.empty()
            for modality in live.sensors:
                live.set_state(modality, SensorState.PAUSED if paused else SensorState.LENT)

    def _sense(self) -> None:
        released_s = now_s()
        while not self._stopped.is_set():
            due: list[tuple[str, Event]] = []
            if delivery := self._inbox.get(TICK_S):
                due.append(delivery)
            now = now_s()
            for name, live in self.rooms.items():
                if now - live.stepped_s >= TICK_S and not (delivery and delivery[0] == name):
                    due.append((name, Tick(now)))
            if self._paused != self._household.switch.paused:
                self._switch()
            if all([self._step(name, event) for name, event in due]):  # noqa: C419 - step them all
                self.progress += 1
            if now - released_s >= RELEASE_EVERY_S:
                released_s = now
                release_memory()

    def _step(self, name: str, event: Event) -> bool:
        live = self.rooms[name]
        with self.stepping():
            if name not in self._open and not isinstance(event, Tick):
                return True  # Captured just before the sensors closed.
            if self._attempt(f"Recognition in {name}", lambda: live.step(event)):
                if sensors := self._open.get(name):
                    sensors.attend(live.attention)
                    self._inbox.let_sound_wait(name, live.pipeline.senses.sound_due_s)
                return True
            self._restart(live)
            return False

    def _keep_evolving(self) -> None:
        kept_s = now_s()
        while not self._stopped.wait(self._household.settings.learning.every_s):
            self._attempt("Learning", self.evolve)
            if now_s() - kept_s >= BOOKKEEPING_EVERY_S:
                kept_s = now_s()
                self._attempt("Bookkeeping", self._keep_books)

    def _keep_books(self) -> None:
        self._household.groups.expire(now_s())
        self._household.sightings.expire()
        self.learner.store_tally()
        self._household.store.history.expire()
        for name in list(self._open):
            self._keep_offset(self.rooms[name])

    def _keep_offset(self, live: LiveRoom) -> None:
        self._household.keep_clock_offset(live.room, live.offset)
        if live.room.wyoming_port:
            live.commands.keep_offset()

    def _attempt(self, what: str, work: Callable[[], object]) -> bool:
        """Outlive a failure, and log it once a day rather than each time that it recurs."""
        try:
            work()
        except Exception as error:
            failure = (what, type(error))
            if now_s() - self._logged_s.get(failure, -math.inf) >= LOG_AGAIN_AFTER_S:
                self._logged_s[failure] = now_s()
                log.error(
                    "%s failed: %s", what, error, exc_info=not isinstance(error, KinfolkError)
                )
            return False
        return True
