"""How often pictures and sound are handed over. Each hand-over wakes two threads of the daemon."""

from enum import IntEnum

from kinfolk.sensing.skim import Skim

SOUND_CHUNK_S = 0.064
"""While an utterance may end at any moment. Longer chunks would delay that."""
_LONG_CHUNK_S = 0.192
"""At other times. It is what the VAD reads at once, so longer ones would delay first words."""
_WATCHING_S = 1 / 35
"""A camera that is faster than 30 frames a second adds work and nothing else."""
_RESTING_S = 0.115
"""Enough to notice that somebody has come."""
BUNCH_S = 0.22
"""A newcomer's name waits about as long in any case, for a sign of life."""


def sound_chunk_s(due_in_s: float) -> float:
    """Return how much sound to gather, from a time that long before the pipeline needs it."""
    return min(max(due_in_s, 0.9 * SOUND_CHUNK_S), _LONG_CHUNK_S)


class Attention(IntEnum):
    """What the daemon wants of a camera. A frame costs half as much in a bunch as it does alone."""

    WATCH = 0
    """Every frame, at once."""
    FOLLOW = 1
    """Every frame, in bunches: there are lips to follow, but nobody waits for a name."""
    SKIM = 2
    """About 8 a second, in bunches: the faces keep their places, and their lips are not wanted."""
    REST = 3
    """About 8 a second, because no face is in view or the machine is behind."""
    DOZE = 4
    """Fewer still for as long as nothing moves, because nobody is seen or heard."""

    @property
    def rests(self) -> bool:
        return self >= Attention.REST

    @property
    def thins(self) -> bool:
        return self >= Attention.SKIM

    @property
    def bunches(self) -> bool:
        return self in (Attention.FOLLOW, Attention.SKIM)


class Pace:
    def __init__(self) -> None:
        self._last_s = self._due_s = float("-inf")
        self._skim = Skim()

    def admits(self, at_s: float, attention: Attention) -> bool:
        """Whether a frame is wanted. Frames that come in small bunches still are."""
        if not self._skim.takes(at_s, attention is Attention.SKIM):
            return False
        if not -1 < at_s - self._last_s < 1:
            self._due_s = at_s
        elif at_s < (
            self._last_s + _RESTING_S if attention.rests else self._due_s - 2 * _WATCHING_S
        ):
            return False
        self._last_s, self._due_s = at_s, max(self._due_s, at_s) + _WATCHING_S
        return True
