"""The services that Home Assistant talks to. Each is off, and not imported, until it is set up."""

import asyncio
from typing import Protocol

from kinfolk.daemon.household import Household
from kinfolk.daemon.live import Live
from kinfolk.errors import needs_extra


class Service(Protocol):
    tried: asyncio.Event

    async def run(self) -> None: ...


def services(household: Household, live: Live) -> list[Service]:
    settings, mqtt = household.settings, None
    if settings.mqtt.host:
        with needs_extra("home", "MQTT"):
            from kinfolk.frontends.mqtt.service import MqttService
        mqtt = MqttService(household, live)
    found: list[Service] = [mqtt] if mqtt else []
    if rooms := [room for room in settings.rooms if room.wyoming_port]:
        with needs_extra("home", "The speech-to-text proxy"):
            from kinfolk.frontends.wyoming.proxy import Proxy
        found += [Proxy(household, room, mqtt.delivered if mqtt else None) for room in rooms]
    return found
