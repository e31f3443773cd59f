"""The user's own recogniser, at the far side of one client's connection."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from wyoming.event import Event, async_write_event

from kinfolk.daemon.health import Component, Fault
from kinfolk.errors import UnavailableError
from kinfolk.sources.live.wyoming_events import MalformedEventError, read_event

CONNECT_TIMEOUT_S = 5.0


class RecogniserError(UnavailableError):
    """The recogniser is at fault, not the client."""


class Recogniser:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def reach(cls, address: tuple[str, int]) -> "Recogniser":
        with blamed():
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                return cls(*await asyncio.open_connection(*address))

    async def send(self, event: Event) -> None:
        """One that has hung up may have answered first, so its end is for `receive` to find."""
        try:
            if not self._writer.is_closing():
                await async_write_event(event, self._writer)
        except OSError:
            return

    async def receive(self) -> Event | None:
        with blamed():
            return await read_event(self._reader)

    def finish(self) -> None:
        with blamed():
            self._writer.write_eof()

    def close(self) -> None:
        self._writer.transport.abort()


async def examine(address: tuple[str, int], within_s: float) -> Fault | None:
    """Ask `describe`, as Home Assistant does, and expect a program that turns speech into text."""
    try:
        with blamed():
            async with asyncio.timeout(within_s):
                with closing(await Recogniser.reach(address)) as recogniser:
                    await recogniser.send(Event("describe"))
                    while (answer := await recogniser.receive()) and answer.type != "info":
                        await asyncio.sleep(0)
    except RecogniserError as error:
        return fault_at(address, str(error))
    if answer is None:
        return fault_at(address, "It closed the connection without describing itself.")
    return None if answer.data.get("asr") else fault_at(address, "It offers no speech-to-text.")


def fault_at(address: tuple[str, int], cause: str) -> Fault:
    text = "The recogniser at {}, port {} failed. {}".format(*address, cause)
    cure = "Check that it is running, and check recogniser in [wyoming]."
    return Fault(Component.RECOGNISER, None, text, cure)


@contextmanager
def blamed() -> Iterator[None]:
    """Lay what goes wrong in the block at the recogniser's door."""
    try:
        yield
    except (MalformedEventError, UnicodeError) as error:
        raise RecogniserError(str(error)) from error
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No answer"
        raise RecogniserError(f"{cause}.") from error
