"""Has the running daemon follow `config.toml`."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from kinfolk.app.services import Services, require_usable
from kinfolk.daemon.health import Component, Fault
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import KinfolkError
from kinfolk.frontends.threads import in_thread
from kinfolk.settings import Models, Settings, with_sensors

log = logging.getLogger(__name__)

LOOK_EVERY_S = 0.75
"""A file is read once two looks agree. Lowering this risks reading one that is half saved."""


@dataclass(frozen=True)
class Overrides:
    """What the daemon's command line names, in place of what the file says."""

    room: str
    camera: str | None
    microphone: str | None
    bus: str | None

    def over(self, filed: Settings) -> Settings:
        named = self.room or self.camera is not None or self.microphone is not None
        chosen = filed.room(self.room) if named else None
        rooms = (
            with_sensors(room, self.camera, self.microphone) if room is chosen else room
            for room in filed.rooms
        )
        dbus = filed.dbus.model_copy(update={"bus": self.bus or filed.dbus.bus})
        new = filed.model_copy(update={"rooms": tuple(rooms), "dbus": dbus})
        if not filed.names_rooms:
            new.model_fields_set.discard("rooms")
        return new

    def after(self, old: Settings, new: Settings) -> "Overrides":
        """The user's latest word holds: a sensor that is changed in the file is no longer named."""
        if self.camera is None and self.microphone is None:
            return replace(self, room="")
        was = old.room(self.room)
        if not (now := next((room for room in new.rooms if room.name == was.name), None)):
            return Overrides("", None, None, self.bus)
        camera = self.camera if now.camera == was.camera else None
        microphone = self.microphone if now.microphone == was.microphone else None
        return Overrides(now.name, camera, microphone, self.bus)


def stamp_of(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns


class Following:
    def __init__(
        self,
        home: OpenHome,
        filed: Settings,
        stamp: object,
        overrides: Overrides,
        load: Callable[[Models], object],
    ) -> None:
        """`stamp` is the file's from before `filed` was read. `load` tries other models."""
        self._home, self._runner, self._keeper = home, home.require_runner(), home.require_keeper()
        self._filed, self._stamp, self._overrides, self._load = filed, stamp, overrides, load
        self._changing = asyncio.Lock()

    @asynccontextmanager
    async def held(self, services: Services) -> AsyncIterator[None]:
        """Take over the changes of settings. None is made until the block has ended."""
        loop = asyncio.get_running_loop()
        self._keeper.check = self._check
        self._keeper.apply = lambda filed: asyncio.run_coroutine_threadsafe(
            self._apply(filed, services), loop
        ).result()
        async with self._changing:
            yield

    async def watch(self) -> None:
        seen = self._stamp
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            if seen == (seen := stamp_of(self._keeper.path)) != self._stamp:
                self._stamp = seen
                try:
                    await in_thread(self._keeper.follow)
                except KinfolkError as error:
                    text = f"{error.plain} Kinfolk goes on with the settings from before."
                    log.warning("%s", f"{text} {error.terminal_hint}".strip())
                    self._runner.health.report(
                        Fault(Component.SETTINGS, None, text, error.terminal_hint)
                    )

    def _check(self, filed: Settings) -> None:
        require_usable(self._filed, filed)
        if filed.models != self._filed.models:
            self._load(filed.models)

    async def _apply(self, filed: Settings, services: Services) -> None:
        async with self._changing:
            if filed.models != self._filed.models:
                await self._start_afresh()
            self._overrides, self._filed = self._overrides.after(self._filed, filed), filed
            self._runner.health.clear(Component.SETTINGS)
            old, new = self._home.household.settings, self._overrides.over(filed)
            await services.stop_outdated(new)
            try:
                await in_thread(lambda: self._runner.follow_settings(new))
            finally:
                await services.start()
            if new != old:
                log.info("The new settings are in use.")

    async def _start_afresh(self) -> None:
        """All that is in memory rests on the models. The process keeps its id, and its service."""
        log.info("Kinfolk starts afresh, with other models.")
        await in_thread(self._runner.stop)
        logging.shutdown()
        os.execv(sys.executable, sys.orig_argv)
