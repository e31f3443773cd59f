"""A room's voice satellite: each stream from it is a command, or else part of an enrollment."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from math import inf

from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.clock import calendar_time, now_s
from kinfolk.daemon.health import SEE_LOG, Component, Fault
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.daemon.satellite_stream import Chunk, SatelliteStream
from kinfolk.pipeline.events import Event, Speech, Topic
from kinfolk.pipeline.turns import SpeechTurn, as_command, by_voice
from kinfolk.sensing.audio.utterances import Spoken
from kinfolk.sensing.commands import CommandUnderWay, VoiceCommand
from kinfolk.settings import Room
from kinfolk.values import Encounter, Utterance
from kinfolk.words import Modality

UNDER_WAY_S = 0.4
"""A command that has run this long takes the last one's name down. Until then it may be read."""
MAKE_WAY_S = 0.3
"""The longest that all rooms wait, so that the end of a command has the processor to itself."""


@dataclass
class Arming:
    """It runs out by itself, so that a client that hangs cannot hold the room's commands."""

    take: Callable[[Utterance], object]
    until_s: float
    streams: list[SatelliteStream] = field(default_factory=list)


_armed: dict[str, Arming] = {}


@contextmanager
def armed(room: Room, arming: Arming) -> Iterator[None]:
    """Have what is said to a room's satellite given to the arming, and to nobody else."""
    _armed[room.name] = arming
    try:
        yield
    finally:
        del _armed[room.name]
        for stream in arming.streams:
            stream.abandon()


class Satellite:
    def __init__(self, home: OpenHome, room: Room) -> None:
        self.room = room
        self._home = home

    @property
    def is_armed(self) -> bool:
        return self._arming() is not None

    def enrolling(self) -> SatelliteStream | None:
        """Return what takes a stream that begins now, if an enrollment is waiting for it."""
        if (arming := self._arming()) is None:
            return None
        stream = SatelliteStream(
            self._home.household.networks, lambda parts: [arming.take(p.utterance) for p in parts]
        )
        arming.streams.append(stream)
        return stream

    def command(self) -> "Command":
        return Command(self._home.runner, self.room.name)

    def _arming(self) -> Arming | None:
        arming = _armed.get(self.room.name)
        lasts = arming and now_s() <= arming.until_s and not self._home.control.paused
        return arming if lasts else None


class Command:
    """Is embedded while it is being spoken, and then becomes one event of its room.

    No call waits for a network or for the pipeline.
    """

    def __init__(self, runner: Runner | None, room: str) -> None:
        self.settled: Future[None] = Future()
        """Done once the speaker is announced, or there is nothing more to wait for."""
        self.settled.set_running_or_notify_cancel()
        self._runner, self._room = runner, room
        self._previous = runner.rooms[room].last_command if runner else None
        self._under_way = CommandUnderWay(-inf, inf)
        self._event: VoiceCommand | None = None
        self._verdict: tuple[Encounter, Speaker] | None = None
        self._told: Speech | None = None
        self._telling = threading.Lock()
        self._embedded, self._ended = threading.Event(), False
        self._stream = None
        if runner and not runner.control.paused:
            self._stream = SatelliteStream(runner.household.networks, partial(self._take, runner))
        else:
            self.settled.set_result(None)

    def hear(self, chunk: Chunk) -> None:
        if not ((runner := self._runner) and self._stream):
            return
        if runner.control.paused:
            self.abandon()
        if self._stream.abandoned:
            return
        self._stream.hear(chunk)
        if chunk.at_s - self._under_way.at_s < UNDER_WAY_S:
            return
        room, began_s = runner.rooms[self._room], min(self._under_way.began_s, chunk.at_s)
        self._under_way = CommandUnderWay(chunk.at_s, began_s)
        runner.thread.submit(partial(room.step, self._under_way))
        # Should this command's name reach the broker late, it must not be taken for the last one's.
        stale = self._previous and room.last_command is self._previous
        if stale and chunk.at_s - began_s >= UNDER_WAY_S:
            room.last_command = self._previous = None
            runner.events.tell(Event(Topic.CHANGED))

    def end(self) -> None:
        if self._runner and self._stream and not self._ended:
            self._ended = True
            self._stream.end()
            self._runner.thread.submit(partial(self._embedded.wait, MAKE_WAY_S))

    def abandon(self) -> None:
        if self._stream:
            self._stream.abandon()

    def announce(self) -> str | None:
        """Make the speaker, as far as they are known, the room's own. Returns their name."""
        if (runner := self._runner) is None:
            return None
        room = runner.rooms[self._room]
        with self._telling:
            paused, told, now = runner.control.paused, self._told, now_s()
            if verdict := None if paused else self._verdict or self._by_voice_alone(runner):
                # By the names of this moment: one may have been forgotten since the verdict.
                speech = room.told(SpeechTurn.of(*verdict, runner.household.names()))
            else:
                at, voice = calendar_time(min(self._under_way.began_s, now)), (Modality.VOICE,)
                speech = Speech(None, None, self._room, 0.0, voice, at, 0.0, command=True)
            self._told, room.last_command = speech, (now, speech)
            if not paused and (told is None or told.id != speech.id):
                room.tell(speech, now)
            else:
                runner.events.tell(Event(Topic.CHANGED))
            return speech.person

    def _by_voice_alone(self, runner: Runner) -> tuple[Encounter, Speaker] | None:
        """The one verdict that is given outside the pipeline, for when that is too late."""
        if self._event is None:
            return None
        utterance = self._event.whole.utterance
        unseen = Encounter(self._room, (), utterance, command=True)
        return unseen, by_voice(utterance, runner.household.galleries)

    def _take(self, runner: Runner, heard: Iterator[Spoken]) -> None:
        try:
            parts = list(heard)
            if parts and self._stream and not self._stream.abandoned:
                parts = [part.later(self._stream.start_s) for part in parts]
                self._event = as_command(parts, runner.household.galleries)
                concluded = runner.thread.submit(partial(self._conclude, runner, self._event))
                self._embedded.set()
                concluded.result()
                runner.health.clear(Component.SATELLITE, self._room)
        except Exception:
            text = f"Kinfolk keeps failing to tell who gives voice commands in {self._room}."
            runner.health.note_error(Fault(Component.SATELLITE, self._room, text, SEE_LOG))
            raise
        finally:
            self._embedded.set()
            self.settled.set_result(None)

    def _conclude(self, runner: Runner, event: VoiceCommand) -> None:
        if not runner.control.paused and (room := runner.rooms.get(self._room)):
            room.step(event, partial(self._take_turn, runner))

    def _take_turn(self, runner: Runner, turn: SpeechTurn) -> None:
        self._verdict = turn.encounter, turn.speaker
        # A verdict that comes after the transcript is told only if no other command has since.
        latest = runner.rooms[self._room].last_command
        if self._told is None or (latest and latest[1] is self._told):
            self.announce()
