"""Keeps the settings in use equal to `config.toml`, whoever changes that."""

import errno
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kinfolk.errors import BadInputError, RefusedError
from kinfolk.household.household import Household
from kinfolk.settings import Settings
from kinfolk.settings_file import parse_settings, read_settings
from kinfolk.whole_file import write_whole

if TYPE_CHECKING:
    from kinfolk.settings_edit import Draft


class SettingsKeeper:
    def __init__(self, path: Path, household: Household) -> None:
        self.path, self._household = path, household
        self.check: Callable[[Settings], None] = lambda settings: None
        """Raises if settings that are well formed cannot be used."""
        self.apply: Callable[[Settings], None] = lambda new: setattr(household, "settings", new)
        """Returns once they are in use."""
        self._lock = threading.RLock()

    def follow(self) -> None:
        """Take up what the file says now. If this raises, nothing has changed."""
        with self._lock:
            text = read_settings(self.path)
            # As it is in the middle of a sync, which must not switch the default camera on.
            if not text.strip() and self._household.settings.names_rooms:
                raise BadInputError(f"{self.path} is missing or empty.")
            self.check(settings := parse_settings(text, self.path))
            self.apply(settings)

    @contextmanager
    def editing(self) -> Iterator[tuple["Draft", Settings]]:
        """Give the file's text to change, and what it says now. The change is whole or not made."""
        from kinfolk.settings_edit import Draft

        with self._lock:
            text = read_settings(self.path)
            filed = parse_settings(text, self.path)
            yield (draft := Draft(text)), filed
            self.check(settings := parse_settings(draft.text, self.path, named=False))
            if draft.text != text:
                self._write(draft.text)
            self.apply(settings)

    def _write(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self.path.resolve(), text.encode())
        except OSError as error:
            cure = "Mount its folder, not the file alone." * (error.errno == errno.EBUSY)
            cause = f"{self.path} cannot be written: {error.strerror}. Nothing was changed."
            raise RefusedError(f"{cause} {cure}".strip()) from error
