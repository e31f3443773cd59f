"""Runs an ONNX graph on one thread, holding no memory between calls."""

import ctypes
from pathlib import Path
from typing import Generic

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray

from kinfolk.calibration import Calibration
from kinfolk.embeddings.interface import Media
from kinfolk.values import Vector

_ERRORS_ONLY = 3
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class Network:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # An arena keeps the largest input's memory for ever, and a pattern is kept for each size.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._names = [given.name for given in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        return list(self._session.run(None, dict(zip(self._names, inputs, strict=True))))


class Embedder(Generic[Media]):
    """What the face and voice models share."""

    def __init__(self, network: Network, calibration: Calibration) -> None:
        self._network, self.calibration = network, calibration

    def simulate(self, media: Media) -> list[Media]:
        return []

    def _run(self, batch: ArrayLike) -> Vector:
        """Return the mean embedding of a batch, at unit length."""
        mean = self._network(np.asarray(batch, np.float32))[0].mean(axis=0).ravel()
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def release_memory() -> None:
    """Loading copies the weights several times, and the C library would keep what that freed."""
    ctypes.CDLL(None).malloc_trim(0)


def reuse_memory() -> None:
    """Have the C library keep the networks' buffers, in one heap for all threads.

    Asking the kernel for them afresh is a third of the search of a large photo.
    """
    library = ctypes.CDLL(None)
    library.mallopt(_M_ARENA_MAX, 1)
    library.mallopt(_M_MMAP_THRESHOLD, 32_000_000)
    library.mallopt(_M_TRIM_THRESHOLD, 300_000_000)


def avoid_holes() -> None:
    """Give each weight that is loaded pages of its own, until `hold_little_memory`.

    In the heap, the copies that loading makes would leave 40 MB of holes between the weights.
    The networks' buffers would then wander through them, and make them resident.
    """
    ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 16_000)


def hold_little_memory() -> None:
    """Have the C library return the networks' large buffers at once, which it otherwise keeps.

    The limits let it keep what one face needs. Fresh pages would make that take twice as long.
    """
    library = ctypes.CDLL(None)
    library.mallopt(_M_MMAP_THRESHOLD, 4_000_000)
    library.mallopt(_M_TRIM_THRESHOLD, 12_000_000)
