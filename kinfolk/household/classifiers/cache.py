"""Solutions by the digest of their training set, in memory and between runs."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from kinfolk.arbiter.recognition.svm import Solution, Solver, TrainingSet


class CachingSolver:
    """Checks each solution that it recalls, so a stale, damaged or foreign one is fitted afresh."""

    def __init__(self, solver: Solver, known: Mapping[str, str]) -> None:
        self.known = known
        """In Base64. The mapping is never changed afterwards."""
        self._solver = solver
        self._used: dict[str, str] | None = None

    def __call__(self, training: TrainingSet) -> Solution:
        key = f"{hashlib.sha256(training.examples.data).hexdigest()[:16]}-{training.own}"
        solution = self._recall(key)
        if solution is None or not training.is_solved_by(solution):
            solution = self._solver(training)
        if (used := self._used) is not None:
            used[key] = base64.b64encode(solution.tobytes()).decode()
        return solution

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Afterwards it knows what was asked for inside the block, and nothing else."""
        used: dict[str, str] = {}
        self._used = used
        try:
            yield
        finally:
            self._used, self.known = None, dict(used)

    def _recall(self, key: str) -> Solution | None:
        with suppress(KeyError, TypeError, ValueError):
            return np.frombuffer(base64.b64decode(self.known[key]), np.float32)
        return None


def read_solutions(file: Path) -> dict[str, str]:
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads(file.read_bytes()))
    return {}


def write_solutions(file: Path, solutions: Mapping[str, str]) -> None:
    """A full disk or a power cut only costs the next run a fit."""
    with suppress(OSError):
        file.touch(mode=0o600)
        file.write_text(json.dumps(solutions))
