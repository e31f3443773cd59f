"""The file lock by which a command keeps a home paused, whether or not a daemon runs.

It is an open file description lock: the kernel drops it when its process ends, however that
happens, and unlike `flock` it can be tested without being taken.
"""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FLOCK = struct.Struct("hhqqi0q")
"""The lock's type, then whence, start, length and pid, which at 0 mean the whole file."""


@contextmanager
def holding_pause(path: Path) -> Iterator[None]:
    """Any number of commands may hold it at once."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, _FLOCK.pack(fcntl.F_RDLCK, 0, 0, 0, 0))
        yield
    finally:
        os.close(descriptor)


def is_pause_held(path: Path) -> bool:
    try:
        with path.open("rb", buffering=0) as file:
            found = fcntl.fcntl(file, fcntl.F_OFD_GETLK, _FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
    except OSError:  # No command has made it yet, or none that this account shares it with.
        return False
    return bool(_FLOCK.unpack(found)[0] != fcntl.F_UNLCK)
