"""Which of a sitting's sensors are there, and how long to wait for those that are not."""

from collections.abc import Iterable

from kinfolk.sensing.events import SensorChange, SensorState
from kinfolk.words import Modality

_OPENING_PATIENCE_S = {
    SensorState.STARTING: 20.0,
    # The daemon may only just have let go of the device.
    SensorState.UNAVAILABLE: 3.0,
    SensorState.LENT: 3.0,
}


class Attendance:
    def __init__(self, sensors: Iterable[Modality]) -> None:
        self._latest = {m: SensorChange(0.0, m, SensorState.STARTING) for m in sensors}
        self.came: set[Modality] = set()
        """Those that have worked at some time."""

    def note(self, change: SensorChange) -> None:
        self._latest[change.modality] = change
        if change.state is SensorState.WORKING:
            self.came.add(change.modality)

    def works(self, modality: Modality) -> bool:
        return modality in self.came and self._latest[modality].state is SensorState.WORKING

    def may_deliver(self, modality: Modality) -> bool:
        """One that has dropped out may return. A file that has been played will not."""
        return modality in self.came and self._latest[modality].state is not SensorState.ENDED

    def is_settled(self, waited_s: float) -> bool:
        """Whether every sensor has either opened or been waited for long enough."""
        return all(waited_s >= _OPENING_PATIENCE_S.get(s.state, 0) for s in self._latest.values())

    def absences(self) -> tuple[str, ...]:
        return tuple(
            f"The {modality.sensor} is not available. {sensor.detail}".rstrip()
            for modality, sensor in self._latest.items()
            if sensor.state not in (SensorState.WORKING, SensorState.ENDED)
        )
