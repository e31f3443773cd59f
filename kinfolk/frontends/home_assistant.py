"""The services that Home Assistant talks to. Each is off, and not imported, until it is set up."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Protocol

from kinfolk.daemon.health import Component
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.errors import UnavailableError, needs_extra
from kinfolk.installation import in_app
from kinfolk.settings import Settings

log = logging.getLogger(__name__)

ASK_EVERY_S = 60.0
ASK_AGAIN_S = 5.0
DESCRIBED_WITHIN_S = 30.0
"""A recogniser may describe itself only once it has finished a transcript."""


class Service(Protocol):
    tried: asyncio.Event

    async def run(self) -> None: ...


def require_libraries(settings: Settings) -> None:
    """Raise unless the services that these settings ask for can be started."""
    if settings.mqtt.host or settings.wyoming.recogniser:
        with needs_extra("home", "MQTT" if settings.mqtt.host else "The speech-to-text proxy"):
            import aiomqtt  # noqa: F401
            import wyoming  # noqa: F401


def services(runner: Runner) -> list[Service]:
    home = OpenHome(runner.household, runner.control, runner)
    settings, mqtt = runner.household.settings, None
    if settings.mqtt.host:
        with needs_extra("home", "MQTT"):
            from kinfolk.frontends.mqtt.service import MqttService
        mqtt = MqttService(runner)
    found: list[Service] = [mqtt] if mqtt else []
    ports: dict[int, asyncio.Event] = {}
    if rooms := {room.wyoming_port: room for room in settings.rooms if room.wyoming_port}:
        with needs_extra("home", "The speech-to-text proxy"):
            from kinfolk.frontends.wyoming.proxy import Proxy
        published = mqtt.delivered if mqtt else None
        for port, room in rooms.items():
            found.append(proxy := Proxy(home, room, runner.health, published))
            ports[port] = proxy.listening
    return found + _announcers(runner, ports)


def _announcers(runner: Runner, ports: Mapping[int, asyncio.Event]) -> list[Service]:
    """`ports` gives, for each proxy, the event that is set once it listens."""
    host = runner.household.settings.wyoming.host
    if _is_loopback(host):
        ports = {}
    if in_app():  # With no port too, since one from before may have to be withdrawn.
        from kinfolk.frontends.app_discovery import AppDiscovery

        return [AppDiscovery(runner.household.store, ports)]
    if not ports:
        return []
    try:
        with needs_extra("home", "Announcing the speech-to-text ports"):
            from kinfolk.frontends.wyoming.mdns import MdnsAnnouncer
    except UnavailableError as error:  # The ports work without it, and 0.1.0's extra lacked it.
        log.warning("%s", error)
        return []
    return [MdnsAnnouncer(host, ports)]


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.")


async def watch_recogniser(runner: Runner) -> None:
    """Find a recogniser that has gone before a voice command does, and notice its return."""
    if not (settings := runner.household.settings.wyoming).recogniser:
        return
    from kinfolk.frontends.wyoming.recogniser import examine

    while True:
        if fault := await examine(settings.recogniser_address, DESCRIBED_WITHIN_S):
            runner.health.report(fault)
        else:
            runner.health.clear(Component.RECOGNISER)
        await asyncio.sleep(ASK_AGAIN_S if fault else ASK_EVERY_S)
