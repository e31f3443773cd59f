"""A room's voice satellite: each stream from it is a command, or else part of an enrollment."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.clock import now_s
from kinfolk.daemon.commands import as_one, by_voice
from kinfolk.daemon.health import SEE_LOG, Component, Fault
from kinfolk.daemon.satellite_stream import Chunk, Part, SatelliteStream
from kinfolk.household.household import Household
from kinfolk.pipeline.events import Event, Speech, Topic
from kinfolk.settings import Room
from kinfolk.values import Utterance

UNDER_WAY_S = 0.4
"""A command that has run this long takes the last one's name down. Until then it may be read."""


@dataclass
class Arming:
    """It runs out by itself, so that a client that hangs cannot hold the room's commands."""

    take: Callable[[Utterance], object]
    until_s: float
    ears: list[SatelliteStream] = field(default_factory=list)


_armed: dict[str, Arming] = {}


@contextmanager
def armed(room: Room, arming: Arming) -> Iterator[None]:
    """Have what is said to a room's satellite given to the arming, and to nobody else."""
    _armed[room.name] = arming
    try:
        yield
    finally:
        del _armed[room.name]
        for ear in arming.ears:
            ear.abandon()


class Satellite:
    def __init__(self, household: Household, room: Room) -> None:
        self.room = room
        self._household = household

    @property
    def is_armed(self) -> bool:
        return self._arming() is not None

    def enrolling(self) -> SatelliteStream | None:
        """Return what takes a stream that begins now, if an enrollment is waiting for it."""
        if (arming := self._arming()) is None:
            return None
        ear = SatelliteStream(
            self._household.networks, lambda parts: [arming.take(p.utterance) for p in parts]
        )
        arming.ears.append(ear)
        return ear

    def command(self) -> "Command":
        return Command(self._household, self.room.name)

    def _arming(self) -> Arming | None:
        arming = _armed.get(self.room.name)
        lasts = arming and now_s() <= arming.until_s and not self._household.switch.paused
        return arming if lasts else None


class Command:
    """Is identified while it is being spoken. No call waits for a network or for the pipeline."""

    def __init__(self, household: Household, room: str) -> None:
        self.settled: Future[None] = Future()
        """Done once the speaker is announced, or there is nothing more to wait for."""
        self.settled.set_running_or_notify_cancel()
        self._household = household
        self._room = household.live.rooms[room] if household.live else None
        self._began_s = now_s()
        self._previous = self._room.last_command if self._room else None
        self._best: tuple[Utterance, Speaker] | None = None
        self._told: Speech | None = None
        self._telling = threading.Lock()
        self._ear = None
        if self._room and not household.switch.paused:
            self._ear = SatelliteStream(household.networks, self._identify)
        else:
            self.settled.set_result(None)

    def hear(self, chunk: Chunk) -> None:
        if self._household.switch.paused:
            self.abandon()
        if not (self._room and self._ear) or self._ear.abandoned:
            return
        self._ear.hear(chunk)
        self._room.commands.span_s = self._began_s, now_s()
        # Should this command's name reach the broker late, it must not be taken for the last one's.
        stale = self._previous and self._room.last_command is self._previous
        if stale and now_s() - self._began_s >= UNDER_WAY_S:
            self._room.last_command = self._previous = None
            self._household.news.tell(Event(Topic.CHANGED))

    def end(self) -> None:
        if self._ear:
            self._ear.end()

    def abandon(self) -> None:
        if self._ear:
            self._ear.abandon()

    def announce(self) -> str | None:
        """Make the speaker, as far as they are known, the room's own. Returns their name."""
        if (room := self._room) is None:
            return None
        with self._telling:
            paused, told = self._household.switch.paused, self._told
            speech = replace(room.speech(None if paused else self._best), command=True)
            is_news = told is None or told.id != speech.id
            self._told = speech
            room.last_command = (now_s(), speech)
            if is_news and not paused:
                room.tell(speech)
            else:
                self._household.news.tell(Event(Topic.CHANGED))
            return speech.person

    def _identify(self, heard: Iterator[Part]) -> None:
        assert self._room is not None
        health, room = self._household.require_live().health, self._room.room.name
        try:
            # Only the whole command has a speaker: its last part may be somebody else's.
            if parts := list(heard):
                galleries = self._household.galleries
                command = as_one(parts, galleries)
                self._best = command, by_voice(command, galleries)
            self._conclude(parts)
        except Exception:
            text = f"Kinfolk keeps failing to tell who gives voice commands in {room}."
            health.note_error(Fault(Component.SATELLITE, room, text, SEE_LOG))
            raise
        else:
            if parts:
                health.clear(Component.SATELLITE, room)
        finally:
            if not self.settled.done():
                self.settled.set_result(None)

    def _conclude(self, parts: list[Part]) -> None:
        assert self._ear is not None
        assert self._room is not None
        if self._ear.abandoned or not parts:
            return
        room = self._room
        with self._household.require_live().stepping():
            if self._household.switch.paused:
                return
            voice = room.commands.hear([part.later(self._ear.start_s) for part in parts])
            self._best = voice.encounter.utterance, voice.speaker
            # A verdict that comes after the transcript is told only if no other command has since.
            latest = room.last_command
            if self._told is None or (latest and latest[1] is self._told):
                self.announce()
            self.settled.set_result(None)
            room.take_command(voice)
