"""Reads the tensors of a PyTorch checkpoint without PyTorch, and without running its code."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_checkpoint(path: Path) -> dict[str, NDArray[Any]]:
    """Return the state dictionary in a file of the zip format, which PyTorch 1.6 brought."""
    with zipfile.ZipFile(path) as archive:
        return dict(_TensorsOnly(archive).load())


def _tensor(
    storage: NDArray[Any], start: int, shape: tuple[int, ...], steps: tuple[int, ...], *_: object
) -> NDArray[Any]:
    # This constructor refuses a view that reaches past the storage, which as_strided does not.
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, start * size, [step * size for step in steps])


_ALLOWED = {
    "collections.OrderedDict": OrderedDict,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch.FloatStorage": np.dtype("<f4"),
    "torch.LongStorage": np.dtype("<i8"),
}


class _TensorsOnly(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._root = PurePosixPath(archive.namelist()[0]).parts[0]
        super().__init__(archive.open(f"{self._root}/data.pkl"))

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a tensor")
        return _ALLOWED[f"{module}.{name}"]

    def persistent_load(self, storage: Any) -> NDArray[Any]:
        _, dtype, key, *_ = storage
        return np.frombuffer(self._archive.read(f"{self._root}/data/{key}"), dtype)
