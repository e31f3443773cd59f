"""The daemon's services. Each group of them runs for as long as its settings stay the same."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial

from kinfolk.app.optional_networks import keep_trying
from kinfolk.app.workers import Workers
from kinfolk.daemon.health import Component
from kinfolk.daemon.open_home import OpenHome
from kinfolk.frontends import home_assistant
from kinfolk.frontends.home_assistant import Service
from kinfolk.installation import in_app
from kinfolk.settings import Settings

CONNECT_WITHIN_S = 1.0
"""The first arrivals are worth a short wait for the broker."""


@dataclass(frozen=True, eq=False)
class _Family:
    rests_on: Callable[[Settings], object]
    build: Callable[[OpenHome], list[Service]]
    components: tuple[Component, ...] = ()
    """Those whose faults end with it."""
    within_s: float | None = CONNECT_WITHIN_S


class _Chore:
    """Work that nobody waits for."""

    def __init__(self, work: Callable[[], Coroutine[None, None, object]]) -> None:
        self.tried = asyncio.Event()
        self._work = work

    async def run(self) -> None:
        self.tried.set()
        await self._work()


def _bus(home: OpenHome) -> list[Service]:
    if (bus := home.household.settings.dbus.bus) == "none":
        return []
    from kinfolk.frontends.dbus import BusService

    return [BusService(home.require_runner(), bus)]


def _peers(home: OpenHome) -> list[Service]:
    runner = home.require_runner()
    watch = _Chore(lambda: home_assistant.watch_recogniser(runner))
    return [*home_assistant.services(runner), watch]


def _peers_settings(settings: Settings) -> object:
    rooms = [(r.name, [*r.sources], r.wyoming_port, r.occupancy_topic) for r in settings.rooms]
    return settings.mqtt, settings.wyoming, rooms


def _has_camera(settings: Settings) -> bool:
    return any(room.camera for room in settings.rooms)


def _downloads(home: OpenHome) -> list[Service]:
    wanted = home.household.networks.optional if _has_camera(home.household.settings) else ()
    return [_Chore(partial(keep_trying, network)) for network in wanted]


def _ingress(home: OpenHome) -> list[Service]:
    if not in_app():
        return []
    from kinfolk.frontends.web.service import PageService

    return [PageService.for_ingress(home)]


def _devices(home: OpenHome) -> list[Service]:
    if not home.household.settings.page.network:
        return []
    from kinfolk.frontends.web.service import PageService

    return [PageService.for_devices(home)]


_OF_PEERS = Component.BROKER, Component.RECOGNISER, Component.PROXY, Component.OCCUPANCY
_FAMILIES = (
    _Family(lambda settings: settings.dbus, _bus, within_s=None),
    _Family(_peers_settings, _peers, (*_OF_PEERS, Component.SATELLITE)),
    _Family(_has_camera, _downloads),
    _Family(lambda settings: None, _ingress),
    _Family(lambda settings: settings.page, _devices, (Component.PAGE,)),
)


def require_usable(old: Settings, new: Settings) -> None:
    """Raise if a service could not start with new settings, while the old ones still run."""
    home_assistant.require_libraries(new)
    if new.page.network and new.page != old.page:
        from kinfolk.frontends.web.service import certified, listen

        certified(new.page)
        is_ours = old.page.network and old.page.port == new.page.port
        listen(new.page, any_port=is_ours).close()


class Services:
    def __init__(self, home: OpenHome, workers: Workers) -> None:
        self._home, self._workers = home, workers
        self._running: dict[_Family, list[asyncio.Task[None]]] = {}

    async def start(self) -> None:
        """Start those that are not running, by the settings that are in use."""
        for family in (family for family in _FAMILIES if family not in self._running):
            tasks = self._running[family] = []
            for service in family.build(self._home):
                tasks.append(self._workers.spawn(service.run()))
                await self._workers.until(service.tried, family.within_s)

    async def stop_outdated(self, new: Settings) -> None:
        old = self._home.household.settings
        for family in [f for f in self._running if f.rests_on(old) != f.rests_on(new)]:
            await self._workers.retire(self._running.pop(family))
            self._home.require_runner().health.forget(*family.components)
