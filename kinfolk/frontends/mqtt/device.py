"""The device as Home Assistant knows it: its topics, and the messages that describe it."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from kinfolk import __version__
from kinfolk.errors import StoreError
from kinfolk.frontends.mqtt.entities import PAUSE, Entity
from kinfolk.settings import Mqtt
from kinfolk.store.mqtt_record import KEY
from kinfolk.store.store import Store

BIRTH_TOPIC = "homeassistant/status"
"""Home Assistant announces its start here, whatever its discovery prefix is."""
_MAX_MISSED = 200
_AVAILABLE = "{{ 'online' if value and value_json.available else 'offline' }}"

Platforms = Mapping[str, str]
"""Entities' platforms by their keys, which is all that it takes to remove them."""


class DeviceReplacedError(Exception):
    """A backup was restored, and with it another record of what the broker holds."""


class Device:
    """Its id and its list of entities are stored, because both must outlast the daemon."""

    def __init__(self, store: Store, settings: Mqtt) -> None:
        self._store = store
        self._name = settings.name
        self._version = __version__
        saved = store.recall(KEY) or {"id": secrets.token_hex(6), "shown": {}, "missed": {}}
        store.remember(KEY, saved)
        self._saved = self._latest = saved
        self.id = f"kinfolk_{saved['id']}"
        self.shown: Platforms = saved["shown"]
        self.missed: Platforms = saved["missed"]
        """Those that were removed while Home Assistant may not have been listening."""
        self._id = saved["id"]
        self.config_topic = _config_topic(settings, self._id)
        self.birth_topics = _birth_topics(settings)
        self.status_topic = self.topic("status")
        self.pause_topic = self.topic(f"{PAUSE}/set")

    def abandoned_topics(self) -> list[str]:
        """Return those under an earlier prefix, and those of devices that a restore replaced."""
        former = self._latest.get("former", [])
        configs = [record.get("config_topic") for record in (self._latest, *former)]
        return [topic for topic in configs if topic not in (None, self.config_topic)] + [
            _topic(record["id"], key)
            for record in former
            if record["id"] != self._id
            for key in (*record["shown"], "status")
        ]

    def topic(self, key: str) -> str:
        return _topic(self._id, key)

    def config(self, entities: Iterable[Entity]) -> dict[str, object]:
        return self._config({entity.key: self._component(entity) for entity in entities})

    def removal(self, entities: Iterable[Entity], gone: Platforms) -> dict[str, object]:
        kept = {entity.key: self._component(entity) for entity in entities}
        return self._config(kept | {key: {"platform": platform} for key, platform in gone.items()})

    def late_removal(self, entities: list[Entity]) -> Iterator[dict[str, object]]:
        """Home Assistant removes only what it has discovered since it started."""
        missed = {key: self.missed[key] for key in self.missed.keys() - {e.key for e in entities}}
        if missed:
            nameless = [Entity(key, platform, "Removed", {}) for key, platform in missed.items()]
            yield self.config(entities + nameless)
            yield self.removal(entities, missed)

    def is_kept(self, shown: Platforms, missed: Platforms) -> bool:
        return self._record(shown, missed) == self._latest

    def keep(self, shown: Platforms, missed: Platforms) -> None:
        """Record what the broker now holds, with the abandoned topics cleared."""
        self._latest = record = self._record(shown, missed)
        self.shown, self.missed = record["shown"], record["missed"]
        with suppress(StoreError):  # A full disk must not take the entities away.
            with self._store.database.transaction():
                if self._store.recall(KEY) != self._saved:
                    raise DeviceReplacedError
                self._store.remember(KEY, record)
            self._saved = record

    def _record(self, shown: Platforms, missed: Platforms) -> dict[str, Any]:
        latest = dict(list(missed.items())[-_MAX_MISSED:])
        return {"id": self._id, "config_topic": self.config_topic, "shown": shown, "missed": latest}

    def _config(self, components: Mapping[str, object]) -> dict[str, object]:
        return {
            "device": {"identifiers": [self.id], "name": self._name, "sw_version": self._version},
            "origin": {"name": "Kinfolk", "sw_version": self._version},
            "availability": [{"topic": self.status_topic}],
            "components": components,
        }

    def _component(self, entity: Entity) -> dict[str, object]:
        topic = self.topic(entity.key)
        component = {
            "platform": entity.platform,
            "unique_id": f"{self.id}_{entity.key}",
            "name": entity.name,
            # Or Home Assistant begins the id with the device's area. It makes the slug itself.
            "default_entity_id": f"{entity.platform}.{self._name} {entity.name}",
            "image_topic" if entity.platform == "image" else "state_topic": topic,
            **entity.options,
        }
        if entity.state:
            component |= {"value_template": "{{ value_json.state }}"}
            component |= {"json_attributes_topic": topic}
        if "available" in entity.state:  # In one message with the state, so that none is off first.
            own = {"topic": topic, "value_template": _AVAILABLE}
            component |= {"availability": [{"topic": self.status_topic}, own]}
            component |= {"availability_mode": "all"}
        if entity.key == PAUSE:
            component |= {"command_topic": self.pause_topic}
        return component


def trial_topics(store: Store, settings: Mqtt) -> tuple[list[str], list[str]]:
    """Return those to read and those to write in a test of the broker, which disturbs nobody."""
    saved = store.recall(KEY)
    id = saved["id"] if saved else secrets.token_hex(6)
    # An empty message on the topic of a device that Home Assistant knows would remove it.
    written = [_topic(id, "doctor"), *([] if saved else [_config_topic(settings, id)])]
    return [_topic(id, "#"), *_birth_topics(settings)], written


def _birth_topics(settings: Mqtt) -> set[str]:
    return {BIRTH_TOPIC, f"{settings.discovery_prefix}/status"}


def _config_topic(settings: Mqtt, id: str) -> str:
    return f"{settings.discovery_prefix}/device/kinfolk_{id}/config"


def _topic(id: str, key: str) -> str:
    return f"kinfolk/{id}/{key}"
