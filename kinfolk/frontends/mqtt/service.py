"""Stays connected to the broker, and says once when it goes and once when it returns."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

import aiomqtt

from kinfolk.daemon.health import Component
from kinfolk.daemon.runner import Runner
from kinfolk.frontends.mqtt.client import BrokerClient
from kinfolk.frontends.mqtt.device import Device, DeviceReplacedError
from kinfolk.frontends.mqtt.login import Login
from kinfolk.frontends.mqtt.readings import OccupancySensors
from kinfolk.frontends.mqtt.session import OFFLINE, Session, heed_cancellation
from kinfolk.frontends.threads import in_thread
from kinfolk.pipeline.events import Event

log = logging.getLogger(__name__)

FIRST_RETRY_S, LAST_RETRY_S = 0.5, 5.0
ANSWER_WITHIN_S = 10.0
FAREWELL_S = 0.2


class MqttService:
    def __init__(self, runner: Runner) -> None:
        self.tried = asyncio.Event()
        """Set once the broker has the entities, or the first attempt has failed."""
        self._runner = runner
        self._settings = runner.household.settings.mqtt
        self._login = Login(self._settings)
        self._sensors = OccupancySensors(runner)
        self._session: Session | None = None
        self._available: bool | None = None
        self._refused = False

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        with self._runner.events.listening(lambda n: loop.call_soon_threadsafe(self._tell, n)):
            wait_s = FIRST_RETRY_S
            while True:
                began_s = loop.time()
                try:
                    # Before Python 3.13, a TaskGroup that fails leaves its task as if cancelled.
                    await asyncio.create_task(self._connect())
                except DeviceReplacedError:
                    heed_cancellation()
                    continue
                except Exception as error:
                    heed_cancellation()
                    self._runner.health.report(fault := self._login.fault(error))
                    if self._available is not False:
                        log.warning(
                            "%s Everything else works, and Kinfolk keeps trying.",
                            f"{fault.text} {fault.cure}".strip(),
                        )
                    self._available = False
                    self.tried.set()
                lasted = loop.time() - began_s > LAST_RETRY_S
                wait_s = FIRST_RETRY_S if lasted else min(2 * wait_s, LAST_RETRY_S)
                await asyncio.sleep(wait_s)

    async def delivered(self) -> None:
        """Return once the broker has the commands' speakers, or at once if it is away."""
        if self._session:
            await self._session.delivered()

    def _tell(self, event: Event) -> None:
        """Events are not kept for a broker that is away: a late greeting is worse than none."""
        if self._session:
            self._session.tell(event)

    def _review(self, client: BrokerClient) -> None:
        """The connection is kept through a refusal, since the other topics may be in use."""
        if fault := self._login.refusal(client):
            self._runner.health.report(fault)
            if not self._refused:
                log.warning("%s %s", fault.text, fault.cure)
        else:
            self._runner.health.clear(Component.BROKER)
        self._refused = fault is not None

    async def _connect(self) -> None:
        await self._login.renew()
        device = await in_thread(lambda: Device(self._runner.household.store, self._settings))
        will = aiomqtt.Will(device.status_topic, OFFLINE, qos=1, retain=True)
        async with self._login.client(device.id, ANSWER_WITHIN_S, will) as client:
            review = partial(self._review, client)
            self._session = Session(client, device, self._runner, self._sensors, review)
            try:
                await self._session.open()
                log.info("Connected to the MQTT broker at %s.", self._login.where)
                self._available = True
                self.tried.set()
                await self._session.run()
            finally:
                self._session = None
                self._sensors.lose()
                # A broker publishes the will only of a client that does not take its leave.
                with suppress(aiomqtt.MqttError):
                    await client.publish(
                        device.status_topic, OFFLINE, retain=True, timeout=FAREWELL_S
                    )
