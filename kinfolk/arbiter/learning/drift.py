"""Noticing that someone is still recognised, but never surely."""

from collections import deque
from collections.abc import Sequence

from kinfolk.values import Capture, Verdict

UNSURE_MEETINGS = 12
"""In a row, in either modality. By then nothing can teach, so only a confirmation helps."""
APART_S = 300.0
"""Between meetings that count separately, so that one evening in poor light is one."""
CAPTURES_KEPT = 6


class Drift:
    def __init__(self) -> None:
        self._meetings_s: dict[str, deque[float]] = {}
        self._captures: dict[str, deque[Capture]] = {}

    def note(self, verdict: Verdict, capture: Capture | None, began_s: float) -> None:
        """Count a meeting, if it gave a capture that is good enough to confirm."""
        if (person_id := verdict.person_id) is None:
            return
        if verdict.sure:
            self.forget(person_id)
        elif capture is not None:
            meetings_s = self._meetings_s.setdefault(person_id, deque(maxlen=UNSURE_MEETINGS))
            if all(abs(began_s - at_s) >= APART_S for at_s in meetings_s):
                meetings_s.append(began_s)
                self._captures.setdefault(person_id, deque(maxlen=CAPTURES_KEPT)).append(capture)

    def drifting(self) -> dict[str, Sequence[Capture]]:
        return {
            person_id: tuple(self._captures[person_id])
            for person_id, meetings_s in self._meetings_s.items()
            if len(meetings_s) == UNSURE_MEETINGS
        }

    def forget(self, person_id: str) -> None:
        self._meetings_s.pop(person_id, None)
        self._captures.pop(person_id, None)
