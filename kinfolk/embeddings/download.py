"""Downloads the makers' files side by side, and gives up soon where nothing answers."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from kinfolk.embeddings.originals import Original

HEAD_START_S = 2.0
"""How long an address may keep silent before the next one is asked as well."""
ANSWER_WITHIN_S = 8.0
STALL_S = 30.0
_MAX_UNSIZED_BYTES = 200_000_000
_CHUNK_BYTES = 16_384
_POLL_S = 0.05


def download(originals: Sequence[Original], folder: Path) -> dict[Original, str]:
    """Put the files in the folder, checked. Return those that failed, each with the reasons."""
    pooch.get_logger().setLevel(logging.ERROR)
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    megabytes = sum(original.size_bytes or 0 for original in originals) / 1e6
    console.print(f"Downloading models from their makers, once ({megabytes:.0f} MB)...")
    columns = "{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    races = [_Race(original, folder) for original in originals]
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        tasks = [bars.add_task(original.name, total=original.size_bytes) for original in originals]
        while sum(race.advance() for race in races):
            for task, race in zip(tasks, races, strict=True):
                bars.update(task, completed=max(attempt.received for attempt in race.attempts))
            time.sleep(_POLL_S)
    return {race.original: race.reasons for race in races if not race.won}


class _Race:
    """One file's addresses, in order."""

    def __init__(self, original: Original, folder: Path) -> None:
        self.original = original
        self.attempts: list[_Attempt] = []
        self._folder = folder

    @property
    def won(self) -> bool:
        return any(attempt.done for attempt in self.attempts)

    @property
    def reasons(self) -> str:
        reasons = (f"{urlsplit(a.url).hostname}: {a.failure}" for a in self.attempts)
        return "; ".join(dict.fromkeys(reasons))

    def advance(self) -> bool:
        """Return whether there is still something to wait for."""
        won = self.won
        for attempt in self.attempts:
            if won or attempt.silent_s > ANSWER_WITHIN_S:
                attempt.failure = attempt.failure or "no answer"
        going = [attempt for attempt in self.attempts if not attempt.failure]
        untried = self.original.urls[len(self.attempts) :]
        if untried and not won and all(attempt.silent_s > HEAD_START_S for attempt in going):
            self.attempts.append(_Attempt(self.original, untried[0], self._folder))
            return True
        return bool(going)


class _Attempt:
    """One address, and pooch's progress bar for it. Setting `failure` abandons it.

    It has a thread of its own, because no time-out covers the look-up of a name.
    """

    def __init__(self, original: Original, url: str, folder: Path) -> None:
        self.url = url
        self.received = 0
        self.done = False
        self.failure = ""
        self._limit = (original.size_bytes or _MAX_UNSIZED_BYTES) + _CHUNK_BYTES
        self._started_s = time.monotonic()
        threading.Thread(target=self._fetch, args=(original, folder), daemon=True).start()

    @property
    def silent_s(self) -> float:
        return 0 if self.received else time.monotonic() - self._started_s

    def update(self, count: int) -> None:
        self.received += count
        if self.failure or self.received > self._limit:
            raise ValueError

    def reset(self) -> None:
        """Pooch calls this when all has come, and then counts the whole file again."""
        self.received = 0
        self._started_s = float("inf")

    def close(self) -> None: ...

    def _fetch(self, original: Original, folder: Path) -> None:
        waits = ANSWER_WITHIN_S, STALL_S
        http = pooch.HTTPDownloader(progressbar=self, chunk_size=_CHUNK_BYTES, timeout=waits)
        try:
            pooch.retrieve(self.url, original.checksum, original.name, folder, downloader=http)
            self.done = True
        except Exception as error:
            self.failure = self.failure or self._explain(error)

    def _explain(self, error: Exception) -> str:
        """The library's own words are left out, because they may hold a proxy's password."""
        if isinstance(error, requests.HTTPError) and error.response is not None:
            return f"error {error.response.status_code}"
        if isinstance(error, requests.exceptions.SSLError):
            return "its certificate was refused"
        if isinstance(error, requests.RequestException):
            return "the connection broke" if self.received else "cannot be reached"
        return str(error.strerror) if isinstance(error, OSError) else "sent another file"
