"""The end of a sitting: is the person recognised on evidence that will not be stored?"""

from collections import deque
from collections.abc import Callable, Sequence

from kinfolk.enrollment.poses import Pose
from kinfolk.values import Capture
from kinfolk.words import Modality

Recogniser = Callable[[Capture], bool]
"""Whether a face or a clip would be given the person's name."""


class Check:
    def __init__(self) -> None:
        self.results: dict[Modality, bool | None] = {}
        """For each modality that is to be stored. None until there has been something to judge."""
        self._earlier = {modality: deque[Capture](maxlen=len(Pose) + 1) for modality in Modality}
        self._kept: Sequence[Capture] = ()
        self._recognises: Recogniser | None = None

    @property
    def awaited(self) -> list[Modality]:
        return [modality for modality, recognised in self.results.items() if not recognised]

    def begin(self, kept: Sequence[Capture], recognises: Recogniser) -> None:
        self._kept, self._recognises = kept, recognises
        self.results = {capture.modality: None for capture in kept}

    def offer(self, capture: Capture) -> None:
        if self._recognises is None:
            self._earlier[capture.modality].append(capture)
        elif capture.modality in self.awaited and capture not in self._kept:
            self.results[capture.modality] = self._recognises(capture)

    def end(self) -> None:
        """Where nothing new came, what came just before and is not to be stored will do."""
        for modality in [m for m, recognised in self.results.items() if recognised is None]:
            for capture in self._earlier[modality]:
                self.offer(capture)
