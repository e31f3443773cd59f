"""The fitting process: answers each training set on its standard input with its solution."""

import importlib.util
import struct
import sys
from types import ModuleType

import numpy as np

from kinfolk.arbiter.recognition.svm import GAMMA, PENALTY, Solution, TrainingSet

HEADER = struct.Struct("3I")
"""Examples, their size, and how many are the person's own. Their numbers follow."""
_PACKAGES = "sklearn", "sklearn.svm", "sklearn.utils", "scipy.linalg"


def _libsvm() -> ModuleType:
    """Import the solver behind scikit-learn's `SVC` without running the packages around it.

    That takes a tenth of the time and a quarter of the memory. The module is private, so the
    parent checks each solution, and can do without this process.
    """
    for name in _PACKAGES:
        if spec := importlib.util.find_spec(name):
            sys.modules[name] = importlib.util.module_from_spec(spec)
    libsvm = importlib.import_module("sklearn.svm._libsvm")
    libsvm.set_verbosity_wrap(0)
    return libsvm


def _solve(libsvm: ModuleType, training: TrainingSet) -> Solution:
    support, _, _, coefficients, intercepts, *_ = libsvm.fit(
        training.examples.astype(float),
        training.is_own.astype(float),
        gamma=GAMMA,
        C=PENALTY,
        class_weight=training.class_weights,
    )
    # LIBSVM's positive side is its first class, which is the others.
    return training.solution(support, -coefficients[0], -intercepts[0])


def main() -> None:
    libsvm = _libsvm()
    while header := sys.stdin.buffer.read(HEADER.size):
        count, size, own = HEADER.unpack(header)
        examples = np.frombuffer(sys.stdin.buffer.read(4 * count * size), np.float32)
        solution = _solve(libsvm, TrainingSet(examples.reshape(count, size), own))
        sys.stdout.buffer.write(solution.tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
