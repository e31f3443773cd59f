"""The services that Home Assistant talks to. Each is off, and not imported, until it is set up."""

import asyncio
from typing import Protocol

from kinfolk.daemon.health import Component
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.errors import needs_extra
from kinfolk.settings import Settings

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
    if rooms := [room for room in settings.rooms if room.wyoming_port]:
        with needs_extra("home", "The speech-to-text proxy"):
            from kinfolk.frontends.wyoming.proxy import Proxy
        published = mqtt.delivered if mqtt else None
        found += [Proxy(home, room, runner.health, published) for room in rooms]
    return found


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
