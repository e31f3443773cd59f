"""Who spoke a moment ago, as far as that was clear."""

from collections import deque
from collections.abc import Collection

from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.values import Encounter

_KEPT = 32
_STRANGER_BELOW = 0.5
"""The confidence of the voice alone. The room's would excuse a sound-alike again and again."""


class RecentTurns:
    def __init__(self) -> None:
        self._turns: deque[tuple[str | None, float, bool]] = deque(maxlen=_KEPT)

    def note(self, encounter: Encounter, speaker: Speaker) -> None:
        """A presumed name never counts for the member, or one guess would prop up the next."""
        name, voice = None if speaker.is_presumed else speaker.verdict.person_id, speaker.voice
        if name or (voice.nearest_id and voice.confidence < _STRANGER_BELOW):
            self._turns.append((name, encounter.utterance.end_s, encounter.command))

    def before(self, encounter: Encounter) -> list[tuple[str | None, float]]:
        """Return who spoke, and how long before. A television talks, but gives no commands."""
        start_s = encounter.utterance.start_s
        return [
            (person_id, max(start_s - end_s, 0))
            for person_id, end_s, command in self._turns
            if end_s < encounter.utterance.end_s and (person_id or command or not encounter.command)
        ]

    def forget(self, person_ids: Collection[str | None]) -> None:
        self._turns = deque((turn for turn in self._turns if turn[0] not in person_ids), _KEPT)
