"""Which cuts, taken together, show a screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.cuts import Cut, Kind
from kinfolk.sensing.screens.outlines import Levels


@dataclass(frozen=True)
class EvidenceParameters:
    max_cuts: int = 32
    memory_s: float = 4 * 3600.0
    """Raising it finds slower photo frames, and lets more chance changes add up."""
    same_place: float = 0.7
    """The share that two cuts' outlines have in common. Raising it misses half-hidden screens."""
    same_picture: float = 0.7
    """A correlation. Raising it takes a door in another light for another picture."""
    clean_support: float = 0.8
    """Of an outline, for one cut to be enough. Lowering it admits the shapes of people."""
    clean_likeness: float = 0.3
    """Of its two pictures. Raising it admits two takes of one talking head."""
    jumps_within_s: float = 60.0
    """Raising it admits a framed window or mirror, on a stream that drops frames."""


class Evidence:
    """The recent cuts that belong to no screen yet. They are in memory only."""

    def __init__(self, parameters: EvidenceParameters | None = None) -> None:
        self._parameters = parameters or EvidenceParameters()
        self.cuts: list[Cut] = []

    def add(self, cut: Cut) -> None:
        recent = [c for c in self.cuts if 0 <= cut.at_s - c.at_s < self._parameters.memory_s]
        self.cuts = [*recent, cut][-self._parameters.max_cuts :]

    def take_proof(self, cut: Cut, moves: bool) -> list[Cut]:
        """Return the cuts at this one's place if they show a screen, and drop them.

        `moves` says whether the picture that it brought has been seen to move.
        """
        cuts = self._with(cut)
        if cut not in cuts or not self._prove(cuts, moves):
            return []
        self.cuts = [other for other in self.cuts if other not in cuts]
        return cuts

    def _with(self, cut: Cut) -> list[Cut]:
        least = self._parameters.same_place
        return [c for c in self.cuts if quads.likeness(c.corners, cut.corners) >= least]

    def _prove(self, cuts: Sequence[Cut], moves: bool) -> bool:
        parameters, last = self._parameters, cuts[-1]
        abrupt = [cut for cut in cuts if cut.kind is not Kind.WIPE]
        if last.is_landscape and moves:
            is_clean = last.was_alive and last.support >= parameters.clean_support
            if last.kind is Kind.LIGHTING_UP:
                return True
            if (
                last.kind is Kind.CUT
                and is_clean
                and last.before @ last.after < parameters.clean_likeness
            ):
                return True
            recent = [cut for cut in abrupt if last.at_s - cut.at_s < parameters.jumps_within_s]
            if sum(cut.was_alive for cut in recent) >= 2:
                return True
        whole = [cut for cut in cuts if cut.kind is not Kind.JUMP]
        if last.is_landscape and self._pictures([c for c in whole if c in abrupt]) >= 3:
            return True
        return self._pictures(whole) >= 3 and not self._keeps_returning(whole)

    def _pictures(self, cuts: Sequence[Cut]) -> int:
        """Count the different ones."""
        seen: list[Levels] = []
        for picture in (picture for cut in cuts for picture in (cut.before, cut.after)):
            if picture.any() and all(
                picture @ other < self._parameters.same_picture for other in seen
            ):
                seen.append(picture)
        return len(seen)

    def _keeps_returning(self, cuts: Sequence[Cut]) -> bool:
        """A door or a blind, whatever it hides, is shut on one side of every change.

        So is the room behind somebody who comes and goes. All are seen through one outline, since
        a picture with fine detail does not match itself under another.
        """
        pictures = np.array([cut.pictures_within(cuts[0].corners) for cut in cuts])
        shown = (pictures @ pictures[0].T).max(axis=1) >= self._parameters.same_picture
        return bool(shown.all(axis=0).any())
