"""One connection to the broker: keeps what it holds true, and heeds the switch and the sensors."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from math import inf

from paho.mqtt.subscribeoptions import SubscribeOptions

from kinfolk.clock import now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.errors import KinfolkError
from kinfolk.frontends.mqtt.client import BrokerClient
from kinfolk.frontends.mqtt.device import Device
from kinfolk.frontends.mqtt.diagnostics import Diagnostics
from kinfolk.frontends.mqtt.entities import STRANGER, Entity, entities, event_for
from kinfolk.frontends.mqtt.readings import OccupancySensors
from kinfolk.frontends.mqtt.stranger_picture import StrangerPicture
from kinfolk.frontends.status import gather
from kinfolk.frontends.threads import in_thread
from kinfolk.pipeline.events import Event, Topic

log = logging.getLogger(__name__)

ONLINE, OFFLINE = "online", "offline"
HEARTBEAT_S = 30.0
"""An unanswered heartbeat ends a connection on which the broker's message never does."""
LOOK_EVERY_S = 1.0
"""A command expires, and a person crosses between two rooms, with no news to say so."""
SWITCH_EVERY_S = 0.2
BIRTH_EVERY_S = 1.0
MAX_EVENTS = 100
SUBSCRIBED_WITHIN_S = 2.0
"""Home Assistant subscribes some time after a configuration, and misses what is not retained."""


def heed_cancellation() -> None:
    """aiomqtt loses a cancellation that comes with the broker's answer, or with an error."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


class Session:
    def __init__(
        self,
        client: BrokerClient,
        device: Device,
        runner: Runner,
        sensors: OccupancySensors,
        review: Callable[[], None],
    ) -> None:
        """`review` is called after each round of messages, to look at what the broker refused."""
        self._review = review
        self._client, self._device = client, device
        self._runner, self._sensors = runner, sensors
        shows_strangers = runner.household.settings.mqtt.stranger_picture
        self._picture = StrangerPicture(runner, self._post) if shows_strangers else None
        self._diagnostics = Diagnostics()
        self._sent: dict[str, object] = {}
        self._events: deque[tuple[str, Mapping[str, object] | bytes]] = deque(maxlen=MAX_EVENTS)
        self._strays: set[str] = set()
        self._waiting: list[asyncio.Event] = []
        self._changed, self._born, self._switched = (asyncio.Event() for _ in range(3))
        self._to_pause = False
        self._greet = False
        self._repeat_s = inf
        self._listened_to = False
        """Whether Home Assistant is taken to be there. Just after an outage it may not be."""
        self._complained = False

    async def open(self) -> None:
        await self._subscribe()
        await self._publish_changes()
        self._listened_to = True
        self._review()

    async def _subscribe(self) -> None:
        own = SubscribeOptions(qos=1, noLocal=True, retainAsPublished=True)
        await self._client.listen_to(self._device.topic("#"), own)
        for topic in (*self._device.birth_topics, *self._sensors.rooms):
            await self._client.listen_to(topic)

    async def run(self) -> None:
        """Return only by an error."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for work in (self._publish, self._listen, self._welcome, self._switch):
                    tasks.create_task(work())
                if self._picture:
                    tasks.create_task(self._picture.run())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def tell(self, event: Event) -> None:
        if event.topic is Topic.CHANGED:
            self._diagnostics.due_s = -inf
        match event_for(event):
            case key, notice if key == STRANGER and self._picture:
                self._picture.announce(notice)
            case key, message:
                self._post(key, message)
        self._changed.set()

    def _post(self, key: str, message: Mapping[str, object] | bytes) -> None:
        self._events.append((key, message))
        self._changed.set()

    async def delivered(self) -> None:
        """Return once the broker has the commands' speakers as they now stand."""
        self._waiting.append(done := asyncio.Event())
        self._changed.set()
        await done.wait()

    async def _publish(self) -> None:
        beat_s = now_s()
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY_S):
                    await self._changed.wait()
            self._changed.clear()
            if now_s() - beat_s >= HEARTBEAT_S:
                beat_s = now_s()
                del self._sent[self._device.status_topic]
                if self._client.refusals:  # An access list can be mended with no disconnection.
                    self._client.refusals.clear()
                    self._greet = True
                    await self._subscribe()
            await self._publish_changes()
            self._review()

    async def _publish_changes(self) -> None:
        """One message at a time: a broker holds back the second of two quick acknowledgements."""
        device, waiting, self._waiting = self._device, self._waiting, []
        greet, self._greet = self._greet, False
        if greet:
            self._sent.clear()
        events = [self._events.popleft() for _ in range(len(self._events))]
        shown = list(entities(self._runner))
        fleeting = {device.topic(e.key): e.state for e in shown if e.fleeting}
        if now_s() >= self._repeat_s:
            self._repeat_s = inf
            self._send_again(fleeting)
        for topic, state in fleeting.items():
            await self._set(topic, state, retain=False)
        for done in waiting:
            done.set()
        shown += self._diagnose()
        kept = {device.topic(e.key): e.state for e in shown if e.state and not e.fleeting}
        for topic in kept.keys() & self._sent.keys():
            await self._set(topic, kept[topic])
        if await self._describe(shown, greet):
            self._send_again(kept)
            self._repeat_s = now_s() + SUBSCRIBED_WITHIN_S
        for topic, state in kept.items():
            await self._set(topic, state)
        await self._set(device.status_topic, ONLINE)
        while self._strays:
            if (topic := self._strays.pop()) not in (*kept, device.status_topic):
                self._sent.pop(topic, None)
                await self._send(topic, "", retain=True)
        for key, message in events:
            await self._send(device.topic(key), message, retain=False)

    def _diagnose(self) -> list[Entity]:
        runner = self._runner
        if now_s() >= self._diagnostics.due_s:
            status = gather(OpenHome(runner.household, runner.control, runner))
            self._diagnostics.update(status, runner.household.names(), now_s())
        return self._diagnostics.entities

    async def _describe(self, shown: list[Entity], greet: bool) -> bool:
        """Return whether Home Assistant was sent a configuration."""
        device = self._device
        platforms = {entity.key: entity.platform for entity in shown}
        gone = {key: device.shown[key] for key in device.shown.keys() - platforms.keys()}
        missed = dict(device.missed)
        before = self._sent.get(device.config_topic)
        for topic in device.abandoned_topics():
            await self._send(topic, "", retain=True)
        if gone:
            await self._send(device.config_topic, device.removal(shown, gone), retain=False)
            self._strays.update(map(device.topic, gone))
            missed |= {} if self._listened_to else gone
        await self._set(device.config_topic, device.config(shown))
        if greet and device.missed:
            for config in (*device.late_removal(shown), device.config(shown)):
                await self._send(device.config_topic, config, retain=False)
            missed = {}
        if not device.is_kept(platforms, missed):
            await in_thread(lambda: device.keep(platforms, missed))
        return self._sent[device.config_topic] != before

    def _send_again(self, topics: Iterable[str]) -> None:
        for topic in topics:
            self._sent.pop(topic, None)

    async def _set(
        self, topic: str, value: Mapping[str, object] | str, retain: bool = True
    ) -> None:
        if self._sent.get(topic) != value:
            await self._send(topic, value, retain=retain)
            self._sent[topic] = value

    async def _send(
        self, topic: str, value: Mapping[str, object] | str | bytes, *, retain: bool
    ) -> None:
        payload = value if isinstance(value, str | bytes) else json.dumps(value, ensure_ascii=False)
        await self._client.send(topic, payload, retain=retain)
        heed_cancellation()

    async def _listen(self) -> None:
        async for message in self._client.messages:
            topic, word = message.topic.value, message.payload.strip().lower()
            if topic in self._sensors.rooms:
                self._sensors.take(topic, message.payload)
                if topic not in self._device.birth_topics:
                    continue
            if topic in self._device.birth_topics:
                self._listened_to = word != OFFLINE.encode()
                if word == ONLINE.encode():
                    self._born.set()
                continue
            if message.retain and word:
                self._strays.add(topic)
                self._changed.set()
            if topic != self._device.pause_topic or not word:
                continue
            if word in (b"on", b"off") and not message.retain:
                self._to_pause = word == b"on"
                self._switched.set()
            elif not self._complained:
                self._complained = True
                log.warning("MQTT: the pause switch takes only ON and OFF, not retained.")

    async def _welcome(self) -> None:
        while await self._born.wait():
            self._born.clear()
            self._greet = True
            self._changed.set()
            await asyncio.sleep(BIRTH_EVERY_S)

    async def _switch(self) -> None:
        """Of many quick orders the last is obeyed, so that a flood cannot wear out the disk."""
        switch = self._runner.control
        while await self._switched.wait():
            self._switched.clear()
            try:
                await in_thread(lambda: switch.pause(0) if self._to_pause else switch.resume())
            except KinfolkError as error:
                log.warning("MQTT: %s", error)
            await asyncio.sleep(SWITCH_EVERY_S)
