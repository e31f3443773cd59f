"""Where a household keeps its files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

SYSTEM_SOCKET = Path("/run/kinfolk/control.sock")
SYSTEM_PAUSE_LOCK = Path("/run/kinfolk-pause.lock")
"""Outside the service's own folder in /run, which is gone while the service is stopped."""
SYSTEM_UNIT = Path("/etc/systemd/system/kinfolk.service")
CLASSIFIERS = "classifiers.json"
"""The cache of fitted classifiers, which lies beside the store."""


@dataclass(frozen=True)
class Home:
    settings_folder: Path
    data_folder: Path
    cache_folder: Path
    is_apart: bool = False
    """A program named it, so neither the environment nor the system service has a say."""

    @classmethod
    def at(cls, folder: Path) -> "Home":
        return cls(folder, folder, folder / "cache")

    @classmethod
    def apart(cls, folder: Path) -> "Home":
        home, usual = cls.at(folder.expanduser().absolute()), cls.find()
        return usual if home == usual else replace(home, is_apart=True)

    @classmethod
    def find(cls) -> "Home":
        """Return the folder that KINFOLK_HOME names, or else the user's XDG folders."""
        if folder := os.environ.get("KINFOLK_HOME"):
            return cls.at(Path(folder).expanduser().absolute())
        xdg = platformdirs.PlatformDirs("kinfolk")
        return cls(xdg.user_config_path, xdg.user_data_path, xdg.user_cache_path)

    @property
    def settings_file(self) -> Path:
        return self.settings_folder / "config.toml"

    @property
    def store_file(self) -> Path:
        return self.data_folder / "household.db"

    @property
    def classifiers_file(self) -> Path:
        return self.data_folder / CLASSIFIERS

    @property
    def lock_file(self) -> Path:
        return self.data_folder / "lock"

    @property
    def pause_lock(self) -> Path:
        is_system = self.socket == SYSTEM_SOCKET
        return SYSTEM_PAUSE_LOCK if is_system else self.data_folder / "pause.lock"

    @property
    def socket(self) -> Path:
        """The system service names a place that other accounts can reach."""
        shared = None if self.is_apart else os.environ.get("KINFOLK_SOCKET")
        return Path(shared or self.data_folder / "control.sock")


def uses_system_service() -> bool:
    """Whether commands are meant for the system service, even while it is stopped."""
    return SYSTEM_UNIT.exists() and not os.environ.get("KINFOLK_HOME")


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """Give a short address for a socket, whose own path may not fit in the 107 bytes allowed."""
    folder = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
