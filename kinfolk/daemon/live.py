"""The live driver: one thread steps every room's pipeline, and another evolves the galleries."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.cancellation import cancellable
from kinfolk.clock import now_s
from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.commands import EXPIRES_AFTER_S
from kinfolk.daemon.health import SEE_LOG, Component, Fault, Health
from kinfolk.daemon.household import Household
from kinfolk.daemon.learner import Learner
from kinfolk.daemon.news import News, Presence, Speech, Topic
from kinfolk.daemon.review.questions import recall_kept
from kinfolk.daemon.room import LiveRoom, Sensor
from kinfolk.daemon.supervisor import RoomSupervisor
from kinfolk.embeddings.runtime import release_memory
from kinfolk.errors import RefusedError
from kinfolk.sensing.events import Event, SensorState, Tick
from kinfolk.sensing.live.inbox import Inbox
from kinfolk.sensing.live.sensors import Sensors

log = logging.getLogger(__name__)

TICK_S = 0.25
# Counts and clock offsets can wait, and a memory card lasts longer if they do.
BOOKKEEPING_EVERY_S = 600
# While somebody talks, the networks leave about a megabyte a second of holes in the heap.
RELEASE_EVERY_S = 8

_NOT_LEARNING = Fault(
    Component.LEARNING, None, "Learning keeps failing, so nothing new is learned.", SEE_LOG
)
_NOT_STORING = Fault(Component.STORE, None, "The household's file cannot be updated.", SEE_LOG)


class Live:
    def __init__(self, household: Household) -> None:
        self.learner = Learner(household)
        self.progress = 0
        """Counts the rounds that the pipeline has finished, except while nothing works."""
        self.health = Health()
        self._attempt = Attempts()
        self._household = household
        self._arbiter = Arbiter(household.galleries)
        self.rooms = {
            room.name: LiveRoom(room, household, self._arbiter, self.learner)
            for room in household.settings.rooms
        }
        self._supervisors = {
            name: RoomSupervisor(live, self._attempt) for name, live in self.rooms.items()
        }
        self._inbox = Inbox()
        self._open: dict[str, Sensors] = {}
        self._paused = False
        self._stepping = threading.RLock()
        self._switching = threading.Lock()
        self._stopped = threading.Event()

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
        """Store the waiting lessons that pass, unless a pause comes before they are committed."""
        switch = self._household.switch
        with self.stepping() as arbiter:
            strangers = arbiter.strangers()
        try:
            with cancellable(lambda: switch.paused):
                if self.learner.evolve(strangers):
                    self.health.clear(Component.LEARNING)
        except RefusedError:
            if not switch.paused:
                raise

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
        with self.stepping() as arbiter:
            self.learner.drop_lessons_of(person_id)
            arbiter.forget(person_id)
            if room is not None:
                self.rooms[room].drop(person_id)

    def _chosen(self, room: str) -> list[LiveRoom]:
        if room:
            return [self.rooms[self._household.settings.room(room).name]]
        return list(self.rooms.values())

    def _wanted(self) -> set[str]:
        """Return the rooms whose sensors should be open."""
        switch = self._household.switch
        off = switch.paused or self._stopped.is_set()
        return {name for name in self.rooms if not (off or switch.is_lent(name))}

    def _switch(self) -> None:
        """Open and close devices to match the switch. Returns once they are released."""
        with self._switching:
            paused, was_paused = self._household.switch.paused, self._paused
            self._paused = paused
            pausing = paused and not was_paused
            wanted = set() if paused else self._wanted()
            # The devices close before anything that could wait for the store, or fail with it.
            closed = self._open.keys() - wanted
            for name in closed:
                self._open.pop(name).close()
            for name, live in self.rooms.items():
                if name not in wanted:
                    self._rest_room(live, name in closed, paused)
                elif name not in self._open:
                    self._open_room(live)
            if pausing:
                self.learner.drop_lessons()
                self._attempt("Bookkeeping", self.learner.store_tally)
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
            if was_open or paused:  # A room that is lent still takes its satellite's commands.
                self._restart(live)
            if paused:
                live.empty()
            for modality in live.sensors:
                live.set_state(modality, SensorState.PAUSED if paused else SensorState.LENT)

    def _sense(self) -> None:
        switch, supervisors = self._household.switch, self._supervisors
        released_s = looked_s = now_s()
        while not self._stopped.is_set():
            due: list[tuple[str, Event]] = []
            if delivery := self._inbox.get(TICK_S):
                due.append(delivery)
            now = now_s()
            for name, live in self.rooms.items():
                if now - live.stepped_s >= TICK_S and not (delivery and delivery[0] == name):
                    due.append((name, Tick(now)))
            if now - looked_s >= TICK_S:
                looked_s = now
                switch.poll()
                # A timed pause has ended, or another thread failed in the middle of switching.
                if self._paused != switch.paused or self._open.keys() != self._wanted():
                    self._switch()
            for name, event in due:
                self._step(supervisors[name], event)
            if not self._nothing_works():
                self.progress += 1
            if now - released_s >= RELEASE_EVERY_S:
                released_s = now
                release_memory()

    def _step(self, supervisor: RoomSupervisor, event: Event) -> None:
        live = supervisor.live
        with self.stepping():
            sensors = self._open.get(live.room.name)
            if not sensors and not isinstance(event, Tick):
                return  # Captured just before the sensors closed.
            supervisor.step(event)
            if sensors:
                sensors.attend(live.attention)
                self._inbox.let_sound_wait(live.room.name, live.pipeline.senses.sound_due_s)

    def _nothing_works(self) -> bool:
        """Whether errors leave no sense working, so that a restart has nothing to interrupt."""
        states = {sensor.state for sensor in self.sensors()}
        if SensorState.FAILING not in states or SensorState.WORKING in states:
            return False
        deaf = {f.room for f in self.health.faults() if f.component is Component.SATELLITE}
        return all(name in deaf for name, live in self.rooms.items() if live.room.wyoming_port)

    def _keep_evolving(self) -> None:
        kept_s = now_s()
        while not self._stopped.wait(self._household.settings.learning.every_s):
            if not self._attempt("Learning", self.evolve):
                self.health.note_error(_NOT_LEARNING)
            if now_s() - kept_s >= BOOKKEEPING_EVERY_S:
                kept_s = now_s()
                if not self._attempt("Bookkeeping", self._keep_books):
                    self.health.note_error(_NOT_STORING)

    def _keep_books(self) -> None:
        """What is due to be deleted is deleted in a pause too."""
        household = self._household
        household.groups.expire(now_s())
        household.sightings.expire()
        household.store.history.expire()
        with household.store.database.transaction():
            if not household.switch.paused:
                self.learner.store_tally()
                for name in list(self._open):
                    self._keep_offset(self.rooms[name])
        household.store.database.finish_erasing()
        self.health.clear(Component.STORE)

    def _keep_offset(self, live: LiveRoom) -> None:
        self._household.keep_clock_offset(live.room, live.offset)
        if live.room.wyoming_port:
            live.commands.keep_offset()
