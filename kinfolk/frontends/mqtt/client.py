"""An MQTT client that notices what the broker refuses, which aiomqtt's passes over."""

from typing import Any

import aiomqtt
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions


class BrokerClient(aiomqtt.Client):
    """For one message at a time."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.refusals: dict[str, str] = {}
        """The broker's reason for each thing that it refused, such as `publish to TOPIC`."""
        self._acknowledged: ReasonCode | None = None

    async def send(self, topic: str, payload: str | bytes, *, retain: bool) -> None:
        self._acknowledged = None
        await self.publish(topic, payload, qos=1, retain=retain)
        self._note(f"publish to {topic}", self._acknowledged)

    async def listen_to(self, topic: str, options: SubscribeOptions | None = None) -> None:
        (code,) = await self.subscribe(topic, options=options)
        self._note(f"subscribe to {topic}", code)

    def _note(self, what: str, code: object) -> None:
        if isinstance(code, ReasonCode) and code.is_failure:
            self.refusals[what] = str(code).lower()
        else:
            self.refusals.pop(what, None)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: ReasonCode, properties: Any
    ) -> None:
        """aiomqtt has no public way to PUBACK's reason code."""
        self._acknowledged = reason_code
        super()._on_publish(client, userdata, mid, reason_code, properties)
