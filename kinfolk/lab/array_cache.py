"""Arrays that were costly to work out, kept on disk by key."""

import io
import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = Sequence[NDArray[Any]]


class ArrayCache:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._disk = sqlite3.connect(
            path, timeout=60, isolation_level=None, check_same_thread=False
        )
        self._lock = threading.Lock()
        self._disk.execute("pragma synchronous = off")
        self._disk.execute("create table if not exists arrays (key primary key, arrays blob)")

    def close(self) -> None:
        self._disk.close()

    def get(self, key: str | bytes, make: Callable[[], Arrays]) -> Arrays:
        with self._lock:
            row = self._disk.execute("select arrays from arrays where key = ?", [key]).fetchone()
        if row:
            packed, arrays = io.BytesIO(row[0]), []
            while packed.tell() < len(row[0]):
                arrays.append(np.load(packed))
            return arrays
        packed, made = io.BytesIO(), make()
        for array in made:
            np.save(packed, array)
        with self._lock:
            self._disk.execute("replace into arrays values (?, ?)", [key, packed.getvalue()])
        return made
