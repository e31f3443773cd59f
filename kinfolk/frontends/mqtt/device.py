"""The device as Home Assistant knows it: its topics, and the messages that describe it."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version

from kinfolk.errors import StoreError
from kinfolk.frontends.mqtt.entities import PAUSE, Entity
from kinfolk.settings import Mqtt
from kinfolk.store.store import Store

_KEY = "mqtt"
_MAX_MISSED = 200

Platforms = Mapping[str, str]
"""Entities' platforms by their keys, which is all that it takes to remove them."""


class Device:
    """Its id and its list of entities are stored, because both must outlast the daemon."""

    def __init__(self, store: Store, settings: Mqtt) -> None:
        self._store = store
        self._name = settings.name
        self._version = version("kinfolk")
        saved = store.recall(_KEY) or {"id": secrets.token_hex(6), "shown": {}, "missed": {}}
        store.remember(_KEY, saved)
        self.id = f"kinfolk_{saved['id']}"
        self.shown: Platforms = saved["shown"]
        self.missed: Platforms = saved["missed"]
        """Those that were removed while Home Assistant may not have been listening."""
        self.old_config_topic: str | None = saved.get("config_topic")
        self._id = saved["id"]
        self.config_topic = f"{settings.discovery_prefix}/device/{self.id}/config"
        self.birth_topic = f"{settings.discovery_prefix}/status"
        self.status_topic = self.topic("status")
        self.pause_topic = self.topic(f"{PAUSE}/set")

    def topic(self, key: str) -> str:
        return f"kinfolk/{self._id}/{key}"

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

    def keep(self, shown: Platforms, missed: Platforms) -> None:
        self.shown, self.missed = shown, dict(list(missed.items())[-_MAX_MISSED:])
        self.old_config_topic = self.config_topic
        saved = {"id": self._id, "config_topic": self.config_topic}
        with suppress(StoreError):  # A full disk must not take the entities away.
            self._store.remember(_KEY, saved | {"shown": shown, "missed": self.missed})

    def _config(self, components: Mapping[str, object]) -> dict[str, object]:
        return {
            "device": {"identifiers": [self.id], "name": self._name, "sw_version": self._version},
            "origin": {"name": "Kinfolk", "sw_version": self._version},
            "availability_topic": self.status_topic,
            "components": components,
        }

    def _component(self, entity: Entity) -> dict[str, object]:
        topic = self.topic(entity.key)
        component = {
            "platform": entity.platform,
            "unique_id": f"{self.id}_{entity.key}",
            "name": entity.name,
            "state_topic": topic,
            **entity.options,
        }
        if entity.state:
            component |= {"value_template": "{{ value_json.state }}"}
            component |= {"json_attributes_topic": topic}
        if entity.key == PAUSE:
            component |= {"command_topic": self.pause_topic}
        return component
