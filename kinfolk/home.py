"""Where a household keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

SYSTEM_SOCKET = Path("/run/kinfolk/control.sock")


@dataclass(frozen=True)
class Home:
    settings_folder: Path
    data_folder: Path
    cache_folder: Path

    @classmethod
    def at(cls, folder: Path) -> "Home":
        return cls(folder, folder, folder / "cache")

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
    def lock_file(self) -> Path:
        return self.data_folder / "lock"

    @property
    def socket(self) -> Path:
        return self.data_folder / "control.sock"
