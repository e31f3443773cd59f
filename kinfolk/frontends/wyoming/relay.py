"""One client's connection: its sound goes on to the recogniser, and the transcript comes back."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from wyoming.asr import Transcript
from wyoming.event import Event, async_write_event
from wyoming.ping import Pong

from kinfolk.clock import now_s
from kinfolk.daemon.satellite import Command, Satellite
from kinfolk.daemon.satellite_stream import Chunk, SatelliteStream
from kinfolk.frontends.wyoming import wording
from kinfolk.frontends.wyoming.recogniser import Recogniser, RecogniserError, blamed
from kinfolk.settings import Wyoming
from kinfolk.sources.live.wyoming_events import MalformedEventError, audio_chunk, read_event

IDENTIFY_WITHIN_S = 0.115
PUBLISH_WITHIN_S = 0.135
"""Both count from the transcript's arrival, and leave room to pass it on within 150 ms."""
IDLE_S = 120.0
COMMAND_S = 300.0
"""From the first sound to the transcript. Home Assistant itself gives up after this long."""
LIMITS = {
    "seconds of sound": 120,
    "bytes": 32 << 20,
    "chunks of sound": 20_000,
    "other events": 100,
    "answers": 20_000,
}
"""For one command."""


class _HungUpError(Exception):
    """One side has closed the connection in good order."""


class Relay:
    def __init__(
        self,
        client: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        satellite: Satellite,
        settings: Wyoming,
        published: Callable[[], Awaitable[None]],
        on_answer: Callable[[], None],
    ) -> None:
        self._reader, self._writer = client
        self._satellite, self._settings = satellite, settings
        self._published, self._on_answer = published, on_answer
        self._recogniser: Recogniser | None = None
        self._command: Command | None = None
        self._enrolling: SatelliteStream | None = None
        self._turn_ended = False
        self._in_sound = False
        self._answered = asyncio.Event()
        self._used = Counter[str]()
        self._tasks = asyncio.TaskGroup()
        self._deadline = asyncio.timeout(IDLE_S)

    @property
    def busy(self) -> bool:
        return bool(self._command or self._enrolling) and not self._reader.at_eof()

    async def run(self) -> None:
        """Raises MalformedEventError if the client is at fault, or else RecogniserError."""
        try:
            async with self._deadline, self._tasks:
                await self._pass_requests()
        except ExceptionGroup as group:
            if not isinstance(error := group.exceptions[0], _HungUpError | OSError):
                raise error from None
        except TimeoutError:
            if self._in_sound:
                raise MalformedEventError("It sent a command that never ended.") from None
            if self._command:
                raise RecogniserError("It did not answer.") from None
        finally:
            for listener in (self._command, self._enrolling):
                if listener:
                    listener.abandon()
            if self._recogniser:
                self._recogniser.close()

    async def _pass_requests(self) -> None:
        while event := await read_event(self._reader):
            self._use("bytes", len(event.payload or b"") + len(str(event.data)))
            self._use("chunks of sound" if event.type == "audio-chunk" else "other events", 1)
            try:
                await self._take(event)
            except UnicodeError:
                raise MalformedEventError("It sent text that is not Unicode.") from None
            await asyncio.sleep(0)  # Reading what is already buffered gives nobody else a turn.
        if self._in_sound or self._recogniser is None:
            raise _HungUpError
        self._recogniser.finish()  # A client may close its half and still wait for the answer.

    async def _take(self, event: Event) -> None:
        match event.type:
            case "ping":
                await self._reply(Event(Pong().event().type, event.data))
            case "describe":
                await self._forward(event)
            case "select-program":
                await self._forward(wording.for_recogniser(event, self._satellite.room.name))
            case "transcribe" if not self._satellite.is_armed:
                await self._forward(event)
            case "audio-start" | "audio-chunk" | "audio-stop":
                await self._take_sound(event)

    async def _take_sound(self, event: Event) -> None:
        chunk = audio_chunk(event) if event.type == "audio-chunk" else None
        if self._enrolling and self._turn_ended and event.type == "audio-start":
            self._leave_enrolling(self._enrolling)  # A client that has its answer may send no stop.
        if not self._in_sound:
            await self._begin()
        listener = self._enrolling or self._command
        if chunk and chunk.audio:
            self._use("seconds of sound", chunk.seconds)
            if listener:
                listener.hear(Chunk(now_s(), chunk.audio, chunk.rate, chunk.width, chunk.channels))
        if event.type == "audio-stop":
            self._in_sound = False
            if listener:
                listener.end()
        if not self._enrolling:
            await self._forward(event)
        elif not self._in_sound:
            self._leave_enrolling(self._enrolling)
            await self._end_turn()
        elif self._enrolling.over.is_set():
            await self._end_turn()

    async def _end_turn(self) -> None:
        """Answer an enrollment's stream, once.

        For a recogniser that says `requires_external_vad: false`, Home Assistant sends sound until
        it has a transcript. That recogniser hears nothing of an enrollment, so Kinfolk gives it.
        """
        if not self._turn_ended:
            self._turn_ended = True
            await self._reply(Transcript("").event())

    def _leave_enrolling(self, stream: SatelliteStream) -> None:
        stream.end()
        self._enrolling, self._in_sound = None, False
        self._rest()

    async def _begin(self) -> None:
        if self._command:  # One at a time, so that no transcript gets another command's name.
            await self._answered.wait()
        self._in_sound, self._turn_ended = True, False
        self._answered.clear()
        self._enrolling = self._satellite.enrolling()
        self._command = None if self._enrolling else self._satellite.command()
        self._deadline.reschedule(asyncio.get_running_loop().time() + COMMAND_S)

    async def _forward(self, event: Event) -> None:
        if self._recogniser is None:
            self._recogniser = await Recogniser.reach(self._settings.recogniser_address)
            self._tasks.create_task(self._pass_answers(self._recogniser))
        await self._recogniser.send(event)

    async def _pass_answers(self, recogniser: Recogniser) -> None:
        streamed = False
        while event := await recogniser.receive():
            with blamed():
                self._use("answers", 1)
                if event.type == "info":
                    event = wording.for_room(event, self._satellite.room.name)
                str(event.data).encode()
            # Some recognisers that stream never send the whole transcript.
            last = event.type in ("transcript", "error") or (
                event.type == "transcript-stop" and streamed
            )
            streamed = not last and (streamed or event.type == "transcript-chunk")
            name = await self._identify() if last else None
            if event.type == "transcript" and self._settings.prefix:
                event = wording.with_name(event, name)
            await self._reply(event)
            if last:
                self._rest()
            if last or event.type == "info":
                self._on_answer()
            await asyncio.sleep(0)
        if self._command:
            raise RecogniserError("It closed the connection without a transcript.")
        raise _HungUpError

    async def _identify(self) -> str | None:
        """Have the speaker published, as far as they are known when the time is up."""
        if (command := self._command) is None:
            return None
        arrived_s = asyncio.get_running_loop().time()
        command.end()  # A recogniser may answer before the sound has stopped.
        if not command.settled.done():
            await asyncio.wait([asyncio.wrap_future(command.settled)], timeout=IDENTIFY_WITHIN_S)
        name = command.announce()
        await asyncio.sleep(0)  # The listeners' turn, in which D-Bus sends its signal.
        with suppress(TimeoutError):
            async with asyncio.timeout_at(arrived_s + PUBLISH_WITHIN_S):
                await self._published()
        return name

    async def _reply(self, event: Event) -> None:
        await async_write_event(event, self._writer)

    def _rest(self) -> None:
        self._command = None
        self._used.clear()
        self._answered.set()
        self._deadline.reschedule(asyncio.get_running_loop().time() + IDLE_S)

    def _use(self, what: str, amount: float) -> None:
        self._used[what] += amount  # type: ignore[assignment]
        if self._used[what] > LIMITS[what]:
            raise MalformedEventError(f"It sent more than {LIMITS[what]:,} {what} for one command.")
