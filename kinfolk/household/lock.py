"""The file lock that says which process may write to a home."""

import fcntl
import os

from kinfolk.errors import StoreError
from kinfolk.home import Home


class HomeLock:
    """The kernel releases it when its process ends, however that happens."""

    def __init__(self, home: Home) -> None:
        try:
            home.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._descriptor = os.open(home.lock_file, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise StoreError(
                f"{home.data_folder} cannot be used as Kinfolk's home: {error.strerror}."
            ) from error

    def try_take(self) -> bool:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        os.close(self._descriptor)
