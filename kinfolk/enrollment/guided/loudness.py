"""A microphone's level, and what it says about why no speech is heard."""

from collections import deque

import numpy as np

from kinfolk.enrollment import prompts
from kinfolk.sensing.events import Sound
from kinfolk.words import Flaw

_FLOOR_DB = -60.0
_QUIET_DB = -45.0
_SILENT_DB = -85.0
_MEMORY_S = 4.0
_METER_S = 0.3


class Loudness:
    def __init__(self) -> None:
        self._levels: deque[tuple[float, float]] = deque()

    def hear(self, sound: Sound) -> None:
        self._levels.append((sound.at_s, 20 * float(np.log10(sound.audio.std() + 1e-9))))
        while self._levels[0][0] < sound.at_s - _MEMORY_S:
            self._levels.popleft()

    def meter(self, now_s: float) -> float:
        """Return the level, from 0 to 1."""
        latest = [db for at_s, db in self._levels if at_s > now_s - _METER_S]
        return round(1 - min(max([*latest, _FLOOR_DB]), 0) / _FLOOR_DB, 2)

    def fault(self) -> str | None:
        """Say so if even the loudest of the last few seconds was faint."""
        if not self._levels or self._levels[-1][0] - self._levels[0][0] < _MEMORY_S - 1:
            return None
        peak_db = max(db for _, db in self._levels)
        if peak_db < _SILENT_DB:
            return prompts.SILENT_MICROPHONE
        return prompts.advice_on({Flaw.QUIET}) if peak_db < _QUIET_DB else None
