"""Noticing that someone is still recognised, but never surely."""

from collections import Counter, deque
from collections.abc import Sequence

from kinfolk.values import Capture, Verdict
from kinfolk.words import Modality

UNSURE_MEETINGS = 20
"""In a row, in either modality. By then nothing can teach, so only a confirmation helps."""
CAPTURES_KEPT = 3
"""Of each modality, to confirm."""


class Drift:
    def __init__(self) -> None:
        self._unsure: Counter[str] = Counter()
        self._captures: dict[tuple[str, Modality], deque[Capture]] = {}

    def note(self, verdict: Verdict, capture: Capture | None) -> None:
        """Count one meeting, if it gave a capture that is good enough to confirm."""
        if verdict.person_id is None:
            return
        if verdict.sure:
            self.forget(verdict.person_id)
        elif capture is not None:
            self._unsure[verdict.person_id] += 1
            key = verdict.person_id, capture.modality
            self._captures.setdefault(key, deque(maxlen=CAPTURES_KEPT)).append(capture)

    def drifting(self) -> dict[str, Sequence[Capture]]:
        return {
            person_id: [c for m in Modality for c in self._captures.get((person_id, m), ())]
            for person_id, count in self._unsure.items()
            if count >= UNSURE_MEETINGS
        }

    def forget(self, person_id: str) -> None:
        self._unsure.pop(person_id, None)
        for modality in Modality:
            self._captures.pop((person_id, modality), None)
