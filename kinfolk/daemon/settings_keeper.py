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
            self.check(settings := self._parse(read_settings(self.path)))
            self.apply(settings)

    @contextmanager
    def editing(self) -> Iterator[tuple["Draft", Settings]]:
        """Give the file's text to change, and what it says now. The change is whole or not made."""
        from kinfolk.settings_edit import Draft

        with self._lock:
            text = read_settings(self.path)
            filed = self._parse(text)
            yield (draft := Draft(text)), filed
            self.check(settings := parse_settings(draft.text, self.path, named=False))
            if draft.text != text:
                self._write(draft.text)
            self.apply(settings)

    def _parse(self, text: str) -> Settings:
        """A file that has lost its lines, as in the middle of a sync, must switch nothing on."""
        running = self._household.settings
        if not text.strip() and running.model_fields_set:
            raise BadInputError(f"{self.path} is missing or empty.")
        settings = parse_settings(text, self.path)
        if running.names_rooms and not settings.names_rooms:
            raise BadInputError(
                f"{self.path} no longer names a room. For a home with none, write rooms = [] at "
                'its top. For the default camera, write a room with camera = "default".'
            )
        return settings

    def _write(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self.path.resolve(), text.encode())
        except OSError as error:
            cure = "Mount its folder, not the file alone." * (error.errno == errno.EBUSY)
            cause = f"{self.path} cannot be written: {error.strerror}. Nothing was changed."
            raise RefusedError(f"{cause} {cure}".strip()) from error
