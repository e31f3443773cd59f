"""Whether lips are likely to be read soon, and so are worth every frame."""

import math

_PAUSE_S = 5.0
"""Within a conversation. It also outlasts any camera's lag."""
_PLAIN_TURNS = 2


class LipDemand:
    """They are wanted while people talk, bar a monologue whose face and voice are both sure."""

    def __init__(self) -> None:
        self._spoken_s = -math.inf
        self._plain_turns = 0

    def note_speech(self, at_s: float) -> None:
        if at_s - self._spoken_s > _PAUSE_S:
            self._plain_turns = 0
        self._spoken_s = max(self._spoken_s, at_s)

    def note_turn(self, is_plain: bool) -> None:
        """A plain turn needed no lips, neither for its name nor for a lesson."""
        self._plain_turns = self._plain_turns + 1 if is_plain else 0

    def is_wanted(self, at_s: float, faces: int) -> bool:
        is_monologue = faces == 1 and self._plain_turns >= _PLAIN_TURNS
        return at_s - self._spoken_s <= _PAUSE_S and not is_monologue
