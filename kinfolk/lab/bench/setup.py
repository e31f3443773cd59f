"""What every part of the benchmark is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinfolk.lab.bench.builds import Build
from kinfolk.lab.bench.footage import Footage


@dataclass(frozen=True)
class Setup:
    footage: Footage
    builds: Sequence[Build]
    """This one, and then the baseline if there is one."""
    peers: Path | None
    """The Python of the peers' environment."""
    seconds: float
    """How long a scene is watched. Other parts grow with it too."""
    matching: str
    """Only scenes and commands with this in their name are measured."""
    note: Callable[[str], None]

    @property
    def own(self) -> Build:
        return self.builds[0]

    def wants(self, name: str, corpus: str | None = None) -> bool:
        """Whether it was asked for, and the corpus that it needs is there."""
        if self.matching.lower() not in name.lower():
            return False
        if corpus and not self.footage.has(corpus):
            self.note(f"Left out, for lack of the corpus {corpus}: {name}.")
            return False
        return True
