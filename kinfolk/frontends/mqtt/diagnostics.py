"""The status as diagnostic entities, which change seldom so that the recorder is not flooded."""

from collections.abc import Iterator
from math import inf

from kinfolk.daemon.health import Component
from kinfolk.daemon.status.report import Condition, RoomStatus, Status
from kinfolk.frontends.mqtt.entities import Entity, room_key

LOOK_EVERY_S = 5.0
FIGURES_EVERY_S = 300.0
"""A figure that has a value keeps it this long. Lowering it adds rows to the recorder."""
_DIAGNOSTIC = {"entity_category": "diagnostic"}


class Diagnostics:
    def __init__(self) -> None:
        self.due_s = -inf
        self.entities: list[Entity] = []
        self._held: dict[str, tuple[float, object, Entity]] = {}

    def update(self, status: Status, names: object, at_s: float) -> None:
        """A change in `names` shows at once, since the advice may hold a forgotten one."""
        self.due_s, before, self._held = at_s + LOOK_EVERY_S, self._held, {}
        for entity, gist in _entities(status, names):
            since_s, was, shown = before.get(entity.key, (-inf, gist, entity))
            is_held = was == gist and at_s - since_s < FIGURES_EVERY_S
            self._held[entity.key] = (since_s, was, shown) if is_held else (at_s, gist, entity)
        self.entities = [entity for _, _, entity in self._held.values()]


def _entities(status: Status, names: object) -> Iterator[tuple[Entity, object]]:
    """Give each with its gist: what must change for it to be sent before its time."""
    # Whoever reads this has a broker that works, though its last failure is not yet cleared.
    advice = [each for each in status.advice if each.topic != Component.BROKER]
    failing = any(each.failing for each in advice)
    options = {"device_class": "problem", **_DIAGNOSTIC}
    state = {"state": "ON" if failing else "OFF"}
    yield Entity("problem", "binary_sensor", "Problem", options, state), failing
    texts = [each.text for each in advice]
    options = {"icon": "mdi:lightbulb-on-outline", **_DIAGNOSTIC}
    entity = Entity("advice", "sensor", "Advice", options, {"state": len(texts), "advice": texts})
    gists = [(a.topic, a.room, a.failing and a.text, a.cure) for a in advice]
    yield entity, (gists, names)
    for room in status.rooms:
        yield from _room(room)


def _room(room: RoomStatus) -> Iterator[tuple[Entity, object]]:
    def sensor(name: str, state: object, **options: object) -> Entity:
        key = f"{room_key(room.room)}_{name.replace(' ', '_')}"
        told = {"state": state, "room": room.room}
        return Entity(key, "sensor", f"{room.room} {name}", options | _DIAGNOSTIC, told)

    conditions = [condition for condition in Condition if condition is not Condition.STOPPED]
    yield sensor("health", room.health, device_class="enum", options=conditions), room.health
    has = {each.sensor for each in room.sensors}
    rate = room.camera.full_frames_per_s
    for is_there, name, value, step, unit, icon in (
        ("camera" in has, "frame rate", rate, 1, "fps", "filmstrip"),
        ("camera" in has, "face size", room.faces.width_px, 2, "px", "face-recognition"),
        ("microphone" in has, "speech named", _percent(room.speech.named), 5, "%", "account-voice"),
        (room.satellite, "commands named", _percent(room.commands.named), 5, "%", "microphone"),
    ):
        if is_there:
            state = None if value is None else step * round(value / step)
            kind = {"unit_of_measurement": unit, "state_class": "measurement"}
            yield sensor(name, state, icon=f"mdi:{icon}", **kind), state is None


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share
