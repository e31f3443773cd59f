"""Passing over frames while nothing needs them all. A capture's child does it before decoding."""

import math

MAX_HELD_S = 2.4
"""How long a dozing camera may hold its frames back. Raising it notices a newcomer later."""
_LONGEST_GAP_S = 0.135
"""Lips can still be read across this, though less well."""


class Skim:
    def __init__(self) -> None:
        self._offered_s = self._taken_s = -math.inf

    def takes(self, at_s: float, skims: bool) -> bool:
        """Offer every frame. One is left out only if the next will come soon enough."""
        next_s, self._offered_s = 2 * at_s - self._offered_s, at_s
        if skims and self._taken_s < at_s and next_s - self._taken_s <= _LONGEST_GAP_S:
            return False
        self._taken_s = at_s
        return True
