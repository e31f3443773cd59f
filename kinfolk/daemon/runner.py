"""The live driver: feeds each room's pipeline, and follows the household and the pause."""

import logging
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.clock import now_s
from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.health import Component, Fault, Health
from kinfolk.daemon.learning_worker import LearningWorker
from kinfolk.daemon.pipeline_thread import STEP_WITHIN_S, PipelineThread
from kinfolk.daemon.review.group import Group
from kinfolk.daemon.room import LiveRoom
from kinfolk.daemon.screen_keeper import ScreenKeeper
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.daemon.state import LiveState
from kinfolk.daemon.status.report import Sensor
from kinfolk.daemon.supervisor import RoomSupervisor
from kinfolk.errors import UnresponsiveError
from kinfolk.heap import release_memory
from kinfolk.household.household import Household, HouseholdChange
from kinfolk.household.screens import dismissed
from kinfolk.household.zones import ignored
from kinfolk.listeners import Listeners
from kinfolk.pipeline.events import Departure, Event, Occupancy, Presence, Speech, Topic
from kinfolk.sensing.events import SensorEvent, SensorState, Sound, Tick
from kinfolk.settings import Room, Settings
from kinfolk.sources.live.children.pace import Attention
from kinfolk.sources.live.inbox import CAUGHT_UP_AFTER_S, Inbox
from kinfolk.sources.live.sensors import Sensors
from kinfolk.words import Modality

log = logging.getLogger(__name__)

TICK_S = 0.25
RELEASE_EVERY_S = 8
"""While somebody talks, the networks leave about a megabyte a second of holes in the heap."""
EXPIRES_AFTER_S = 30.0
"""A command's speaker. A slow conversation agent may read it again after each tool."""

_COMMAND_OVER_S = 1.0
_COMMAND_SHARES = 4
"""Of the time, against each other room's one. Raising it lets a long command starve them."""
_BEHIND = "The machine cannot keep up. Use fewer rooms, or a smaller picture or frame rate."
_STUCK = Fault(
    Component.PIPELINE,
    None,
    "Recognition is stuck, so nobody is noticed.",
    "If it stays so for a minute, Kinfolk stops, and a service starts again.",
)


class Runner:
    """Queries read what is published, and never wait. All else goes through `thread`."""

    def __init__(self, household: Household, control: SensorControl) -> None:
        self.household, self.control = household, control
        self.events = Listeners[Event]()
        """Its listeners must only pass an event on."""
        self.health = Health()
        self.progress = 0
        """Grows a few times a second while the pipeline goes round, unless nothing works."""
        self._inbox, self._attempt = Inbox(), Attempts()
        self.thread = PipelineThread(self._inbox.wake)
        self.state = LiveState(Arbiter(household.galleries))
        self.learning = LearningWorker(household, control, self.thread, self.state, self.health)
        self.rooms: dict[str, LiveRoom] = {}
        """Replaced whole when the settings change."""
        self._supervisors: dict[str, RoomSupervisor] = {}
        self._screens = ScreenKeeper(household, lambda: self.rooms.values())
        self._feeds: dict[str, Sensors] = {}
        self._stepped_s: dict[str, float] = {}
        self._ticked_s = self._released_s = 0.0
        self._pauses = 0
        self._readings: dict[str, bool | None] = {}
        self._stopped = threading.Event()
        self._take_settings(household.settings)
        self._following = ExitStack()
        self._following.enter_context(household.changes.listening(self._follow_household))

    def start(self) -> None:
        self._recall_kept()
        self.control.poll()  # A command may have begun while the models loaded.
        self.control.apply = self._follow_control
        self.thread.step = self._step
        self._follow_control()
        learn = partial(self.learning.run, self._stopped, self._store_offsets)
        keep = partial(self._screens.run, self._stopped)
        for name, work in ("learning", learn), ("screens", keep), ("watchdog", self._watch):
            threading.Thread(target=work, name=name, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self.control.shut()
        self.thread.step = None
        self._attempt("Bookkeeping", partial(self.learning.keep_books, self._store_offsets))
        self._screens.wake()
        self._attempt("Storing screens", self._screens.store)
        self._following.close()

    def follow_settings(self, settings: Settings) -> None:
        """Return once they are in use. A room whose sensors stay the same goes on undisturbed."""
        with ExitStack() as closed:
            for name in self.rooms.keys() - self._unchanged(settings).keys():
                closed.enter_context(self.control.lend(name))
                self.control.abandon_enrollment(name)
            self.thread.call(partial(self._take_settings, settings))
        self._follow_control()

    def present(self, room: str = "") -> list[Presence]:
        return [entry for live in self._chosen(room) for entry in live.present]

    def occupancy(self, room: str = "") -> list[Occupancy]:
        return [live.occupancy for live in self._chosen(room)]

    def take_reading(self, room: str, occupied: bool | None) -> None:
        """Take what a room's occupancy sensor says, or None if it cannot be heard. Never waits."""
        self._readings[room] = occupied

    def last_speech(self, room: str, within_s: float) -> Speech | None:
        return self._latest((live.last_speech for live in self._chosen(room)), within_s)

    def last_command(self, room: str) -> Speech | None:
        return self._latest((live.last_command for live in self._chosen(room)), EXPIRES_AFTER_S)

    def sensors(self, room: str = "") -> list[Sensor]:
        chosen = self._chosen(room)
        return [self._as_it_is(*sensor) for live in chosen for sensor in live.sensors.items()]

    def reading(self, room: str) -> bool | None:
        """What the room's occupancy sensor says, if it has one that can be heard."""
        return self._readings.get(room)

    def _chosen(self, room: str) -> list[LiveRoom]:
        name = room and self.household.settings.room(room).name
        return [live for live in self.rooms.values() if name in ("", live.room.name)]

    def _unchanged(self, settings: Settings) -> dict[str, LiveRoom]:
        def sensing(room: Room) -> object:
            return room.name, room.sources, room.rotate

        wanted = [sensing(room) for room in settings.rooms]
        return {name: live for name, live in self.rooms.items() if sensing(live.room) in wanted}

    def _latest(
        self, spoken: Iterable[tuple[float, Speech] | None], within_s: float
    ) -> Speech | None:
        at_s, speech = max(filter(None, spoken), key=lambda last: last[0], default=(0.0, None))
        if speech is None or not now_s() - at_s <= within_s:
            return None
        return replace(speech, person=self.household.names().get(speech.id or ""))

    def _as_it_is(self, modality: Modality, sensor: Sensor) -> Sensor:
        """A room's own record is only as fresh as its pipeline."""
        if not self.control.wants(sensor.room):
            if not self.control.is_open(sensor.room):
                return replace(sensor, state=self._resting_state(), detail="")
        elif self.thread.is_stalled:
            return replace(sensor, state=SensorState.FAILING, detail="Recognition is stuck.")
        elif sensor.state is SensorState.WORKING and self._inbox.is_behind(
            sensor.room, modality, now_s()
        ):
            return replace(sensor, state=SensorState.BEHIND, detail=_BEHIND)
        return sensor

    def _resting_state(self) -> SensorState:
        return SensorState.PAUSED if self.control.paused else SensorState.LENT

    # On the pipeline's thread.

    def _take_settings(self, settings: Settings) -> None:
        kept, state = self._unchanged(settings), self.state
        self.household.settings = settings
        for name in self.rooms.keys() - kept.keys():
            self.rooms[name].withdraw(Departure.SENSOR_LOST)
            state.arbiter.drop_lessons(name)
            state.in_view.pop(name, None)
            del self._supervisors[name], self._stepped_s[name]
        if not settings.learning.enabled:
            state.lessons.clear()
        rooms = {}
        for room in settings.rooms:
            if live := kept.get(room.name):
                live.follow(room)
            else:
                live = LiveRoom(room, self.household, state, self.events)
                networks = self.household.networks
                self._supervisors[room.name] = RoomSupervisor(live, networks, self._attempt)
                self._stepped_s[room.name] = 0.0
            rooms[room.name] = live
        self.rooms = rooms

    def _step(self) -> None:
        if delivery := self._inbox.get(TICK_S):
            self._step_room(*delivery)
        if (now := now_s()) - self._ticked_s < TICK_S:
            return
        self._ticked_s = now
        for name, stepped_s in self._stepped_s.items():
            self.rooms[name].read(None if self.control.paused else self._readings.get(name), now)
            # A tick must not overtake events that happened before it.
            if now - stepped_s >= TICK_S and not self._inbox.has_backlog(name):
                self._step_room(name, Tick(now))
        if any(self.control.wants(name) for name in self.rooms.keys() - self._feeds.keys()):
            self._settle()  # An earlier attempt failed.
        if not self._nothing_works():
            self.progress += 1
        if now - self._released_s >= RELEASE_EVERY_S:
            self._released_s = now
            release_memory()

    def _step_room(self, name: str, event: SensorEvent) -> None:
        if not (self.control.is_open(name) or isinstance(event, Tick)):
            return  # Captured just before the sensors closed.
        room = self.rooms[name]
        self._stepped_s[name] = began_s = now_s()
        self._supervisors[name].step(event)
        self._screens.notice(room)
        now, perception = now_s(), room.pipeline.perception
        # The lips may name a command, so until it ends its room gets more time, and every frame.
        urgent = now - perception.command.at_s < _COMMAND_OVER_S
        spent_s = min(now - began_s, STEP_WITHIN_S)  # A suspend is no room's doing.
        self._inbox.charge(name, spent_s / _COMMAND_SHARES if urgent else spent_s)
        if feed := self._feeds.get(name):
            if isinstance(event, Sound):
                feed.expect_sound(perception.sound_due_s)
            room.is_behind = self._inbox.is_behind(name, Modality.FACE, now)
            # Thinning stops before the state is cleared, to find out whether it is still needed.
            thinned = self._inbox.is_behind(name, Modality.FACE, now + CAUGHT_UP_AFTER_S / 2)
            least = Attention.REST if thinned and not urgent else Attention.WATCH
            feed.attend(max(least, room.attention))

    def _nothing_works(self) -> bool:
        """Whether errors leave no sense working, so that a restart has nothing to interrupt."""
        states = {sensor.state for live in self.rooms.values() for sensor in live.sensors.values()}
        if SensorState.FAILING not in states or SensorState.WORKING in states:
            return False
        deaf = {f.room for f in self.health.faults() if f.component is Component.SATELLITE}
        return all(name in deaf for name, live in self.rooms.items() if live.room.wyoming_port)

    def _settle(self) -> None:
        """Have the rooms follow the sensor control, which has closed what it no longer wants."""
        control = self.control
        pausing, self._pauses = control.pauses != self._pauses, control.pauses
        for name, live in self.rooms.items():
            if closed := name in self._feeds and not control.is_open(name):
                del self._feeds[name]
                self._inbox.clear(name)
                self._attempt("Bookkeeping", live.store_offsets)
                self._attempt("Storing screens", self._screens.store)
            opening = control.wants(name) and name not in self._feeds
            if closed or pausing or opening:  # An enrollment may have found the offset meanwhile.
                self._attempt(f"Restarting {name}", live.restart)
            if pausing or control.paused:
                live.withdraw(Departure.PAUSED)
                live.empty()
            if name not in self._feeds:
                state = SensorState.STARTING if opening else self._resting_state()
                self._supervisors[name].show(state, now_s())
            if opening and (feed := control.open(live.room, self._inbox)):
                self._feeds[name] = feed
        if pausing:
            self.state.lessons.clear()
            self.state.groups.clear()
            tally = self.state.take_tally()
            self._attempt("Bookkeeping", partial(self.household.store.tallies.add, tally))

    # On other threads.

    def _follow_control(self) -> None:
        try:
            self.thread.call(self._settle, patient=False)
        except UnresponsiveError:
            if self.control.paused:
                self.state.groups.asked = ()
                for live in self.rooms.values():
                    live.withdraw(Departure.PAUSED)
        self.events.tell(Event(Topic.CHANGED))

    def _follow_household(self, change: HouseholdChange) -> None:
        household, state = self.household, self.state
        galleries, names = household.galleries, household.names()
        zones = {name: ignored(household, live.room) for name, live in self.rooms.items()}
        no_screens = {name: dismissed(household, live.room) for name, live in self.rooms.items()}

        def follow() -> None:
            state.arbiter.galleries = galleries
            for ids, heed in (
                (change.forgotten, state.forget),
                (change.doubted, state.doubt),
                (change.vouched, state.arbiter.own_again),
            ):
                for person_id in ids:
                    heed(person_id)
            if change.restored:
                state.lessons.clear()  # They rest on the galleries that were replaced.
                for name in self.rooms:
                    state.arbiter.drop_lessons(name)
            for name, live in self.rooms.items():
                live.pipeline.names = names
                if name in zones:  # A newer room has read its own.
                    live.ignore(zones[name])
                    live.pipeline.perception.screens.dismiss(no_screens[name])
                live.drop(*change.forgotten)

        try:
            self.thread.call(follow)
        except UnresponsiveError:  # It is then the first thing done after the stall.
            state.groups.asked = ()
        if change.restored:
            self._screens.wake()  # The cameras know their screens better than a backup does.
        if change.forgotten or change.restored:
            self._recall_kept()
        for learned in change.learned:
            self.events.tell(Event(Topic.LEARNED, learned))
        self.events.tell(Event(Topic.CHANGED))

    def _recall_kept(self) -> None:
        """Know the kept people again, so that they get no second group."""
        stored = map(Group.from_store, self.household.store.kept.all())
        kept = [group.embedded(self.household.networks) for group in stored]
        with suppress(UnresponsiveError):
            self.thread.call(partial(self.state.groups.replace_kept, kept))

    def _store_offsets(self) -> None:
        for name, live in self.rooms.items():
            if self.control.is_open(name):
                live.store_offsets()

    def _watch(self) -> None:
        """Notice what no event tells of: a pause that ends, a stall, and a room that is behind."""
        stalled, behind = False, set[tuple[str, str]]()
        while not self._stopped.wait(TICK_S):
            self.control.poll()
            self.thread.look(TICK_S)
            was = stalled, behind
            stalled = self.thread.is_stalled
            behind = {(s.sensor, s.room) for s in self.sensors() if s.state is SensorState.BEHIND}
            if stalled and not was[0]:
                log.error("%s %s", _STUCK.text, _STUCK.cure)
                self.health.report(_STUCK)
                for live in self.rooms.values():
                    live.withdraw(Departure.SENSOR_LOST)
            elif was[0] and not stalled:
                log.info("Recognition goes on again.")
                self.health.clear(Component.PIPELINE)
            for sensor, room in behind - was[1]:
                self._attempt.warn(f"The {sensor} in {room} is behind. {_BEHIND}")
            if (stalled, behind) != was:
                self.events.tell(Event(Topic.CHANGED))
