"""What is not working, in the words that `who`, `status` and Home Assistant share."""

from collections.abc import Iterable

from kinfolk.daemon.health import Fault
from kinfolk.daemon.status.report import Advice, Sensor
from kinfolk.sensing.events import SensorState


def troubles(sensors: Iterable[Sensor], faults: Iterable[Fault]) -> list[Advice]:
    down = (s for s in sensors if s.state not in (SensorState.WORKING, SensorState.PAUSED))
    return [
        *(Advice(s.sensor, s.room, _worded(s), failing=s.state.fails) for s in down),
        *(Advice(f.component, f.room, f.text, f.cure, failing=True) for f in faults),
    ]


def _worded(sensor: Sensor) -> str:
    verb = "has" if sensor.state is SensorState.ENDED else "is"
    return f"The {sensor.sensor} of {sensor.room} {verb} {sensor.state}. {sensor.detail}".strip()
