"""The end of a sitting: is the person recognised on evidence that will not be stored?"""

from collections.abc import Callable, Iterable, Sequence

from kinfolk.values import Capture
from kinfolk.words import Modality

Recogniser = Callable[[Capture], bool]
"""Whether a face or a clip would be given the person's name."""


class Check:
    def __init__(self, kept: Sequence[Capture], recognises: Recogniser) -> None:
        self._kept, self._recognises = kept, recognises
        self.results: dict[Modality, bool | None] = {capture.modality: None for capture in kept}
        """None until there has been something to judge."""

    @property
    def awaited(self) -> set[Modality]:
        return {modality for modality, recognised in self.results.items() if not recognised}

    def judge(self, captures: Iterable[Capture]) -> None:
        for capture in captures:
            if capture.modality in self.awaited and capture not in self._kept:
                self.results[capture.modality] = self._recognises(capture)
