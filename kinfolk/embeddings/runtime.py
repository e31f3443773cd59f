"""Runs an ONNX graph on one thread, holding no memory between calls."""

from pathlib import Path
from typing import Generic

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray

from kinfolk.calibration import Calibration
from kinfolk.embeddings.interface import Media
from kinfolk.values import Vector

_ERRORS_ONLY = 3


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
