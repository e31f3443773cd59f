"""Where the networks are kept: fetched, checked and converted once, then read from the cache."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kinfolk.embeddings.originals import Original
from kinfolk.embeddings.runtime import Network


@dataclass(frozen=True)
class Shelf:
    folder: Path | None
    cache: Path

    def load(self, originals: Sequence[Original]) -> list[Network]:
        found = []
        for original in originals:
            path = self.cache / "networks" / f"{original.converter}.onnx"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                source = (self.folder or self.cache / "models") / original.name
                command = [sys.executable, "-m", f"{__package__}.conversion", original.converter]
                path.write_bytes(subprocess.check_output([*command, str(source)]))
            found.append(Network(path))
        return found
