"""The rooms' occupancy sensors: what their messages mean, and whom to tell."""

import json
import logging
import re

from kinfolk.daemon.health import Component, Fault
from kinfolk.daemon.runner import Runner

log = logging.getLogger(__name__)

MAX_READING_BYTES = 8192
"""A radar's JSON has under a thousand. Raising it lets a sender hold up the event loop longer."""
_KEYS = ("occupancy", "presence")
_WORDS = (
    dict.fromkeys(("on", "true"), True)
    | dict.fromkeys(("off", "false"), False)
    | dict.fromkeys(("", "unavailable", "unknown", "none", "null", "nan"))
)
_CURE = (
    "Name a topic that carries ON and OFF, true and false, a count of people, "
    "or JSON with occupancy or presence."
)


class UnintelligibleError(Exception):
    """Its text completes "A message ...". It never quotes one, which may be anybody's secret."""


class NoReadingError(UnintelligibleError):
    """The message is a JSON object about other things, such as the sensor's battery."""


def reading_of(payload: bytes) -> bool | None:
    """Return whether the sensor finds somebody, or None if it says that it does not know."""
    if len(payload) > MAX_READING_BYTES:
        raise UnintelligibleError(f"is larger than {MAX_READING_BYTES:,} bytes")
    text = payload.decode(errors="replace").strip()
    try:
        said = json.loads(text)
    except (ValueError, RecursionError):
        said = text
    if not isinstance(said, dict):
        return _meaning(said)
    if not (readings := {_meaning(said[key]) for key in _KEYS if key in said}):
        raise NoReadingError("is JSON with neither occupancy nor presence")
    # A device with a motion detector and a radar has both keys, and either one finds people.
    return True if True in readings else None if None in readings else False


def _meaning(value: object) -> bool | None:
    if (word := str(value).lower()) in _WORDS:
        return _WORDS[word]
    if re.fullmatch(r"[0-9]{1,3}(\.0*)?", word):
        return float(word) > 0
    raise UnintelligibleError("is neither on, off nor a count")


class OccupancySensors:
    """Outlasts the connections, so that a sensor's fault is logged once."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.rooms = runner.household.settings.rooms_by_topic
        self._understood: set[str] = set()
        self._logged: set[str] = set()

    def take(self, topic: str, payload: bytes) -> None:
        try:
            self._tell(topic, reading_of(payload))
            self._understood.add(topic)
        except UnintelligibleError as error:
            # Zigbee2MQTT with its cache off sends only the values that have changed.
            if isinstance(error, NoReadingError) and topic in self._understood:
                return
            text = f"A message on the occupancy topic {topic} {error}, so it holds nobody."
            self._tell(topic, None, text)
            if topic not in self._logged:
                self._logged.add(topic)
                log.warning("MQTT: %s %s", text, _CURE)

    def lose(self) -> None:
        """A sensor that was on may go off unheard while the broker is away."""
        for topic in self.rooms:
            self._tell(topic, None)

    def _tell(self, topic: str, reading: bool | None, fault: str = "") -> None:
        for room in self.rooms[topic]:
            self._runner.take_reading(room, reading)
            if fault:
                self._runner.health.report(Fault(Component.OCCUPANCY, room, fault, _CURE))
            else:
                self._runner.health.clear(Component.OCCUPANCY, room)
