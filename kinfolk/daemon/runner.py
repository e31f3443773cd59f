"""The live driver: one thread steps every room's pipeline, and another evolves the galleries."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.cancellation import cancellable
from kinfolk.clock import now_s
from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.commands import EXPIRES_AFTER_S
from kinfolk.daemon.health import SEE_LOG, Component, Fault, Health
from kinfolk.daemon.learner import Learner
from kinfolk.daemon.review.questions import recall_kept
from kinfolk.daemon.room import LiveRoom, Sensor
from kinfolk.daemon.stall import LOOK_EVERY_S, StallWatch
from kinfolk.daemon.supervisor import RoomSupervisor
from kinfolk.embeddings.runtime import release_memory
from kinfolk.errors import RefusedError
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Departure, Event, Presence, Speech, Topic
from kinfolk.sensing.events import SensorEvent, SensorState, Tick
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.sensors import Sensors

log = logging.getLogger(__name__)

TICK_S = 0.25
# Counts and clock offsets can wait, and a memory card lasts longer if they do.
BOOKKEEPING_EVERY_S = 600
# While somebody talks, the networks leave about a megabyte a second of holes in the heap.
RELEASE_EVERY_S = 8
STEP_WITHIN_S = 1.5
"""How long a step is waited for by those who can do without the pipeline."""

_NOT_LEARNING = Fault(
    Component.LEARNING, None, "Learning keeps failing, so nothing new is learned.", SEE_LOG
)
_NOT_STORING = Fault(Component.STORE, None, "The household's file cannot be updated.", SEE_LOG)
_STUCK = Fault(
    Component.PIPELINE,
    None,
    "Recognition is stuck, so nobody is noticed.",
    "If it stays so for a minute, Kinfolk stops, and a service starts again.",
)


class Runner:
    def __init__(self, household: Household) -> None:
        self.learner = Learner(household)
        self.progress = 0
        """Grows a few times a second while the pipeline goes round, unless nothing works."""
        self.health = Health()
        self._attempt = Attempts()
        self._household = household
        self._arbiter = Arbiter(household.galleries)
        self.rooms = {
            room.name: LiveRoom(room, household, self._arbiter, self.learner)
            for room in household.settings.rooms
        }
        self._supervisors = {
            name: RoomSupervisor(live, household.networks, self._attempt)
            for name, live in self.rooms.items()
        }
        self._inbox = Inbox()
        self._open: dict[str, Sensors] = {}
        self._paused = False
        self._unsettled: set[str] = set()
        """The rooms that the switch has changed, and whose pipelines have yet to follow."""
        self._stall = StallWatch()
        self._stepping = threading.RLock()
        self._switching = threading.Lock()
        self._stopped = threading.Event()

    def start(self) -> None:
        recall_kept(self._household)
        self._household.live = self
        self._household.switch.poll()  # A command may have begun while the models loaded.
        self._household.switch.apply = self._switch
        self._switch()
        for work in (self._sense, self._keep_evolving, self._watch_for_stalls):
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

    def sensors(self, room: str = "") -> list[Sensor]:
        return [self._as_it_is(s) for live in self._chosen(room) for s in live.sensors.values()]

    def _as_it_is(self, sensor: Sensor) -> Sensor:
        """A room's own record is only as fresh as its pipeline."""
        if sensor.room not in self._wanted():
            if sensor.room not in self._open:
                return replace(sensor, state=self._resting_state(), detail="")
        elif _STUCK in self.health.faults():
            return replace(sensor, state=SensorState.FAILING, detail="Recognition is stuck.")
        return sensor

    @contextmanager
    def stepping(self, *, patient: bool = True) -> Iterator[Arbiter]:
        """Have the arbiter and the rooms to oneself. Take the household's lock first or never.

        A caller that is not `patient` gets TimeoutError if the pipeline does not give way.
        """
        within_s = -1 if patient else 0 if self._stall.is_stalled else STEP_WITHIN_S
        if not self._stepping.acquire(timeout=within_s):
            raise TimeoutError
        try:
            self._arbiter.galleries = self._household.galleries
            yield self._arbiter
        finally:
            self._stepping.release()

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

    def _resting_state(self) -> SensorState:
        return SensorState.PAUSED if self._household.switch.paused else SensorState.LENT

    def _switch(self) -> None:
        """Open and close devices to match the switch. Returns once they are released.

        What needs a pipeline that does not give way is left for the pipeline's own thread to do.
        """
        with self._switching:
            paused, was_paused = self._household.switch.paused, self._paused
            self._paused = paused
            pausing = paused and not was_paused
            # The devices close before anything that could wait for the store, or fail with it.
            closed = self._open.keys() - (set() if paused else self._wanted())
            for name in closed:
                self._open.pop(name).close()
            for name in closed:
                self._attempt("Bookkeeping", partial(self._keep_offset, self.rooms[name]))
            self._unsettled |= self.rooms.keys() if pausing else closed
        try:
            with self.stepping(patient=False):
                self._settle()
        except TimeoutError:
            if paused:
                self._withdraw(Departure.PAUSED)
        if pausing:
            self.learner.drop_lessons()
            self._attempt("Bookkeeping", self.learner.store_tally)
        if paused != was_paused:
            log.info("Paused: the sensors are closed." if paused else "Resumed.")
            self._household.news.tell(Event(Topic.CHANGED))

    def _settle(self) -> None:
        """Have the rooms follow the switch. `_switching` is never held while a pipeline works."""
        with self._switching:
            unsettled, self._unsettled = self._unsettled, set()
            paused, wanted = self._paused, self._wanted()
        for name, live in self.rooms.items():
            if name in unsettled or name not in wanted:
                self._rest_room(live, name in unsettled, paused)
            if name in wanted and name not in self._open:
                self._open_room(live)
        if paused:
            self.learner.drop_lessons()  # A step that outlasted the wait may have left one.

    def _open_room(self, live: LiveRoom) -> None:
        self._restart(live)  # An enrollment in the meantime may have found the clock offset.
        for modality in live.sensors:
            live.set_state(modality, SensorState.STARTING)
        with self._switching:
            if live.room.name in self._wanted():
                self._open[live.room.name] = Sensors(live.room, self._inbox)

    def _restart(self, live: LiveRoom) -> None:
        self._attempt(f"Restarting {live.room.name}", live.restart)

    def _rest_room(self, live: LiveRoom, afresh: bool, paused: bool) -> None:
        if afresh:  # Only once: a room that is lent still takes its satellite's commands.
            self._restart(live)
        if paused:
            live.empty()
        for modality in live.sensors:
            live.set_state(modality, self._resting_state())

    def _withdraw(self, reason: Departure) -> None:
        """Take back what the rooms have published, since their pipeline cannot."""
        for live in self.rooms.values():
            gone, live.present = live.present, ()
            live.faces, live.hears_speech = (), False
            if reason is Departure.PAUSED:
                live.last_speech = live.last_command = None
            for entry in gone:
                self._household.news.tell(Event(Topic.LEFT, entry, reason))

    def _watch_for_stalls(self) -> None:
        stalled = False
        while not self._stopped.wait(LOOK_EVERY_S):
            self._stall.look()
            if stalled == (stalled := self._stall.is_stalled):
                continue
            if stalled:
                log.error("%s %s", _STUCK.text, _STUCK.cure)
                self.health.report(_STUCK)
                self._withdraw(Departure.SENSOR_LOST)
            else:
                log.info("Recognition goes on again.")
                self.health.clear(Component.PIPELINE)
                with suppress(TimeoutError), self.stepping(patient=False):
                    self._attempt("Publishing", self.republish)
            self._household.news.tell(Event(Topic.CHANGED))

    def _sense(self) -> None:
        switch, supervisors = self._household.switch, self._supervisors
        released_s = looked_s = now_s()
        while not self._stopped.is_set():
            due: list[tuple[str, SensorEvent]] = []
            if delivery := self._inbox.get(TICK_S):
                due.append(delivery)
            now = now_s()
            for name, live in self.rooms.items():
                if now - live.stepped_s >= TICK_S and not (delivery and delivery[0] == name):
                    due.append((name, Tick(now)))
            if now - looked_s >= TICK_S:
                looked_s = now
                if not self._nothing_works():
                    self.progress += 1
                switch.poll()
                # A timed pause has ended, or another thread could not finish switching.
                lags = self._paused != switch.paused or self._open.keys() != self._wanted()
                if lags or self._unsettled:
                    self._switch()
            for name, event in due:
                self._step(supervisors[name], event)
                self._stall.beat()
            if now - released_s >= RELEASE_EVERY_S:
                released_s = now
                release_memory()

    def _step(self, supervisor: RoomSupervisor, event: SensorEvent) -> None:
        live = supervisor.live
        with self.stepping():
            sensors = self._open.get(live.room.name)
            if not sensors and not isinstance(event, Tick):
                return  # Captured just before the sensors closed.
            supervisor.step(event, now_s())
            if sensors:
                sensors.attend(live.attention)
                self._inbox.let_sound_wait(live.room.name, live.pipeline.perception.sound_due_s)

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
        self._household.keep_av_offset(live.room, live.offset)
        if live.room.wyoming_port:
            live.commands.keep_offset()
