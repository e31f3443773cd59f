"""One room's port, on which Home Assistant finds a recogniser."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from wyoming.error import Error
from wyoming.event import async_write_event

from kinfolk.daemon.health import Component, Fault, Health
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.satellite import Satellite
from kinfolk.errors import UnavailableError
from kinfolk.frontends.wyoming.recogniser import RecogniserError, fault_at
from kinfolk.frontends.wyoming.relay import Relay
from kinfolk.settings import Room
from kinfolk.sources.live.wyoming_events import MalformedEventError

log = logging.getLogger(__name__)

MAX_CLIENTS = 16
RETRY_S = 2.0
FAREWELL_S = 1.0


async def _at_once() -> None:
    return


def port_fault(room: Room, error: UnavailableError) -> Fault:
    cure = "Check the room's wyoming_port, and host in [wyoming]."
    return Fault(Component.PROXY, room.name, str(error), cure)


class Proxy:
    def __init__(
        self,
        home: OpenHome,
        room: Room,
        health: Health,
        published: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`published` returns once the latest command's speaker has left the machine."""
        self.tried = asyncio.Event()
        """Set once the port is open, or the first attempt has failed."""
        self.listening = asyncio.Event()
        self._room, self._health = room, health
        self._settings = home.household.settings.wyoming
        self._satellite = Satellite(home, room)
        self._published = published or _at_once
        self._relays: dict[Relay, asyncio.Task[None]] = {}
        self._recogniser_works = True

    async def listen(self) -> asyncio.Server:
        host, port = self._settings.host, self._room.wyoming_port
        try:
            return await asyncio.start_server(self._serve, host, port)
        except OSError as error:
            number = error.errno or 0
            cause = os.strerror(number) if number > 0 else "No such address"
            raise UnavailableError(
                f"The proxy of {self._room.name} cannot listen on {host}, port {port}: {cause}."
            ) from error

    async def run(self) -> None:
        """Wait for the port if need be: at boot, the machine may not have its address yet."""
        while True:
            try:
                server = await self.listen()
                break
            except UnavailableError as error:
                self._health.report(port_fault(self._room, error))
                if not self.tried.is_set():
                    log.warning("%s Kinfolk keeps trying.", error)
                self.tried.set()
                await asyncio.sleep(RETRY_S)
        self._health.clear(Component.PROXY, self._room.name)
        log.info(
            "The proxy of %s listens on %s, port %d.",
            self._room.name,
            self._settings.host,
            self._room.wyoming_port,
        )
        self.tried.set()
        self.listening.set()
        try:
            await asyncio.Event().wait()
        finally:
            server.close()
            for relaying in self._relays.values():
                relaying.cancel()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = Relay(
            (reader, writer), self._satellite, self._settings, self._published, self._note_answer
        )
        # Python 3.11 logs a handler that is cancelled as if it had failed.
        with suppress(asyncio.CancelledError, OSError):
            try:
                await self._relay(relay, writer)
                writer.close()
                await asyncio.wait_for(writer.wait_closed(), FAREWELL_S)
            finally:
                writer.transport.abort()

    async def _relay(self, relay: Relay, writer: asyncio.StreamWriter) -> None:
        try:
            self._make_room()
            self._relays[relay] = asyncio.create_task(relay.run())
            await self._relays[relay]
        except MalformedEventError as error:
            peer = (writer.get_extra_info("peername") or ["a client"])[0]
            log.warning("The proxy of %s cut off %s. %s", self._room.name, peer, error)
        except RecogniserError as error:
            self._health.report(fault := fault_at(self._settings.recogniser_address, str(error)))
            text = fault.text
            if self._recogniser_works:
                log.warning("%s Commands in %s fail until it is back.", text, self._room.name)
            self._recogniser_works = False
            await asyncio.wait_for(async_write_event(Error(text).event(), writer), FAREWELL_S)
        finally:
            self._relays.pop(relay, None)

    def _make_room(self) -> None:
        """Clients that hold a connection and say nothing must not lock out one with a command."""
        if len(self._relays) >= MAX_CLIENTS:
            self._relays.pop(min(self._relays, key=lambda relay: relay.busy)).cancel()

    def _note_answer(self) -> None:
        if not self._recogniser_works:
            log.info("The recogniser answers again for %s.", self._room.name)
        self._health.clear(Component.RECOGNISER)
        self._recogniser_works = True
