"""Has the running daemon follow `config.toml`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from kinfolk.app.overrides import Overrides
from kinfolk.app.services import Services, require_usable
from kinfolk.daemon.health import Component, Fault
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import KinfolkError
from kinfolk.frontends.threads import in_thread
from kinfolk.settings import Models, Settings

log = logging.getLogger(__name__)

LOOK_EVERY_S = 0.75
"""A file is read once two looks agree. Lowering this risks reading one that is half saved."""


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
        self._filed, self._stamp, self._load = filed, stamp, load
        self.overrides = overrides
        self.needs_fresh_start = False
        self._changing = asyncio.Lock()

    @asynccontextmanager
    async def held(self, services: Services, ended: asyncio.Event) -> AsyncIterator[None]:
        """Take over the changes of settings. None is made until the block has ended."""
        loop = asyncio.get_running_loop()
        self._keeper.check = self._check
        self._keeper.apply = lambda filed: asyncio.run_coroutine_threadsafe(
            self._apply(filed, services, ended), loop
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

    async def _apply(self, filed: Settings, services: Services, ended: asyncio.Event) -> None:
        async with self._changing:
            other_models = filed.models != self._filed.models
            self.overrides, self._filed = self.overrides.after(self._filed, filed), filed
            if other_models and not ended.is_set():  # All that is in memory rests on them.
                log.info("Kinfolk starts afresh, with other models.")
                self.needs_fresh_start = True
                ended.set()
            if ended.is_set():
                return
            self._runner.health.clear(Component.SETTINGS)
            old, new = self._home.household.settings, self.overrides.over(filed)
            await services.stop_outdated(new)
            try:
                await in_thread(lambda: self._runner.follow_settings(new))
            finally:
                await services.start()
            if new != old:
                log.info("The new settings are in use.")
