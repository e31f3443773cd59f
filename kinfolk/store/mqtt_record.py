"""The record of what a broker retains for the household, which a restore must not lose."""

from typing import Any, TypeAlias

KEY = "mqtt"

Record: TypeAlias = dict[str, Any]
"""A device's `id` and `config_topic`, the entities `shown` and `missed`, and `former` devices."""


def merged(restored: Record | None, own: Record | None) -> Record | None:
    """Take on a backup's device, and remember this machine's until its messages are cleared."""
    if not (restored and own):
        return restored or own
    former = [*restored.get("former", []), *own.get("former", [])]
    former.append({key: own.get(key) for key in ("id", "config_topic", "shown")})
    record = restored | {"former": former}
    if restored["id"] == own["id"]:
        record |= {key: restored[key] | own[key] for key in ("shown", "missed")}
    return record
