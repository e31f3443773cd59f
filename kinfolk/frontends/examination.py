"""Finds the state of all but the sensors: from the daemon if it knows, and else by trying."""

import asyncio
from dataclasses import dataclass

from kinfolk.daemon.health import Component, Fault, Health
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import KinfolkError, UnavailableError, needs_extra
from kinfolk.frontends.status import peers
from kinfolk.household.household import Household

ANSWER_WITHIN_S = 4.0


@dataclass(frozen=True)
class Examined:
    component: Component
    room: str | None
    works: bool
    detail: str


def examine(home: OpenHome) -> list[Examined]:
    settings, runner = home.household.settings, home.runner
    health = runner.health if runner else Health()
    asyncio.run(_try_all(home, health))
    faults = health.faults()
    found = [Examined(f.component, f.room, False, f"{f.text} {f.cure}".strip()) for f in faults]
    for component, detail in peers(settings, runner is not None).items():
        if all(fault.component is not component for fault in faults):
            works = health.was_tried(component)
            waiting = f"The daemon has had no answer from the {component} yet."
            found.append(Examined(component, None, works, detail if works else waiting))
    return found


async def _try_all(home: OpenHome, health: Health) -> None:
    household, trials = home.household, {}
    if household.settings.mqtt.host and not home.runner:
        trials[Component.BROKER] = _try_broker(household)
    if household.settings.wyoming.recogniser:
        trials[Component.RECOGNISER] = _try_recogniser(home, health)
    results = await asyncio.gather(*trials.values(), return_exceptions=True)
    for component, result in zip(trials, results, strict=True):
        if isinstance(result, KinfolkError):
            health.report(Fault(component, None, result.plain, result.terminal_hint))
        elif isinstance(result, BaseException):
            raise result
        elif result:
            health.report(result)
        else:
            health.clear(component)


async def _try_broker(household: Household) -> Fault | None:
    with needs_extra("home", "MQTT"):
        from kinfolk.frontends.mqtt.device import trial_topics
        from kinfolk.frontends.mqtt.login import Login
    settings = household.settings.mqtt
    read, written = trial_topics(household.store, settings)
    read += household.settings.rooms_by_topic
    return await Login(settings).try_once(ANSWER_WITHIN_S, read, written)


async def _try_recogniser(home: OpenHome, health: Health) -> Fault | None:
    """With no daemon, also try the ports that one would listen on."""
    with needs_extra("home", "The speech-to-text proxy"):
        from kinfolk.frontends.wyoming import proxy, recogniser
    settings = home.household.settings
    for room in settings.rooms:
        if room.wyoming_port and not home.runner:
            try:
                (await proxy.Proxy(home, room, health).listen()).close()
            except UnavailableError as error:
                health.report(proxy.port_fault(room, error))
    return await recogniser.examine(settings.wyoming.recogniser_address, ANSWER_WITHIN_S)
