"""What the app tells Home Assistant by itself: a speech-to-text port, and the blueprints."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from kinfolk import __version__
from kinfolk.errors import KinfolkError
from kinfolk.frontends.blueprint_files import blueprints
from kinfolk.frontends.supervisor_api import SupervisorRefusalError, ask, ask_core
from kinfolk.frontends.threads import in_thread
from kinfolk.store.store import Store

log = logging.getLogger(__name__)

FIRST_RETRY_S, LAST_RETRY_S = 2.0, 120.0
_ANNOUNCED, _BLUEPRINTS = "app_announcement", "app_blueprints"


class AppDiscovery:
    """The Supervisor keeps one announcement for an app, so other rooms' ports are added by hand.

    Withdrawing it deletes Home Assistant's entry, and with it an assistant's speech-to-text. So it
    outlasts a restart, and stays with its port for as long as the settings have that port.
    """

    def __init__(self, store: Store, ports: Mapping[int, asyncio.Event]) -> None:
        self.tried = asyncio.Event()
        self._store, self._ports = store, ports

    async def run(self) -> None:
        self.tried.set()
        await asyncio.gather(
            _insist(self._announce, "The speech-to-text port is not announced"),
            _insist(self._give_blueprints, "The blueprints are not installed"),
        )

    async def _announce(self) -> None:
        before = await in_thread(lambda: self._store.recall(_ANNOUNCED))
        if before and before["port"] not in self._ports:
            with suppress(SupervisorRefusalError):  # It is gone already, as after a new install.
                await ask("DELETE", f"/discovery/{before['uuid']}")
            await in_thread(lambda: self._store.remember(_ANNOUNCED, None))
            before = None
        if not self._ports:
            return
        host, port = socket.gethostname(), before["port"] if before else next(iter(self._ports))
        await self._ports[port].wait()
        message = {"service": "wyoming", "config": {"uri": f"tcp://{host}:{port}"}}
        announced = {"port": port, "uuid": (await ask("POST", "/discovery", message))["uuid"]}
        await in_thread(lambda: self._store.remember(_ANNOUNCED, announced))
        log.info("Home Assistant is told of the speech-to-text on port %d.", port)
        for other in sorted(self._ports.keys() - {port}):
            log.info("Add the Wyoming Protocol by hand for the host %s, port %d.", host, other)

    async def _give_blueprints(self) -> None:
        """Once for each version, so that one which was edited or deleted stays so until then."""
        if await in_thread(lambda: self._store.recall(_BLUEPRINTS)) == __version__:
            return
        for path, text in blueprints().items():
            save = {"type": "blueprint/save", "domain": "automation", "allow_override": True}
            await ask_core(save | {"path": path, "yaml": text})
        await in_thread(lambda: self._store.remember(_BLUEPRINTS, __version__))
        log.info("Home Assistant has Kinfolk's blueprints.")


async def _insist(work: Callable[[], Awaitable[None]], lack: str) -> None:
    """At boot, Home Assistant may be up later than its apps."""
    wait_s = FIRST_RETRY_S
    while True:
        try:
            return await work()
        except KinfolkError as error:
            if wait_s == FIRST_RETRY_S:
                log.warning("%s yet. %s Kinfolk keeps trying.", lack, error.plain)
        await asyncio.sleep(wait_s)
        wait_s = min(2 * wait_s, LAST_RETRY_S)
