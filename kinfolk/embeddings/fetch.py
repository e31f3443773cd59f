"""Downloads the makers' files: patiently from a host that answers, and not at all from others."""

import re
import time
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import urlsplit

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn
from urllib3.exceptions import ProtocolError

from kinfolk.embeddings.downloads import Download
from kinfolk.library_mode import is_library

CONNECT_S = 8.0
ANSWER_WITHIN_S = 60.0
"""For the first byte and for each later one. ModelScope can take most of this to begin."""
PAUSES_S = (1.0, 3.0, 9.0)
"""Before each further round of the addresses. A round that gets further than any before is free."""
GIVE_UP_S = 300.0
"""No address is asked after this long without getting further."""
_MAX_UNSIZED_BYTES = 200_000_000
_CHUNK_BYTES = 16_384
_BROKE = "the connection broke"
_LENGTH_HEADERS = "Content-Length", "Transfer-Encoding"


def fetch_all(downloads: Sequence[Download], folder: Path) -> dict[Download, str]:
    """Put the files in the folder, checked. Return those that failed, each with the reasons."""
    console = Console(
        stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=is_library()
    )
    megabytes = sum(download.size_bytes or 0 for download in downloads) / 1e6
    console.print(f"Downloading models from their makers, once ({megabytes:.0f} MB)...")
    columns = "{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    bars = Progress(
        *columns, console=console, transient=True, disable=console.quiet or not console.is_terminal
    )

    def fetch(download: Download) -> str | None:
        bar = bars.add_task(download.name, total=download.size_bytes)
        return _Transfer(download, folder, lambda count: bars.update(bar, completed=count)).run()

    # Unlike an executor's threads, this pool's do not hold up Ctrl-C.
    with bars, ThreadPool(len(downloads)) as pool:
        outcomes = zip(downloads, pool.map(fetch, downloads), strict=True)
    return {download: reasons for download, reasons in outcomes if reasons}


def fetch_quietly(download: Download, folder: Path) -> str | None:
    """Put the file in the folder, checked. Return why it failed, if it did."""
    return _Transfer(download, folder, lambda _: None).run()


class _AttemptError(Exception):
    def __init__(self, reason: str, *, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final
        """Asking this address again would give the same."""


class _Transfer:
    """One file, from its addresses in turn. Each attempt goes on where the last one stopped."""

    def __init__(self, download: Download, folder: Path, show: Callable[[int], None]) -> None:
        self._download, self._show = download, show
        self._path = folder / download.name
        self._urls = download.urls
        self._reasons: dict[str, str] = {}
        self._answered: set[str] = set()
        self._furthest, self._advanced_s = 0, time.monotonic()

    def run(self) -> str | None:
        """Return why it failed, if it did."""
        self._path.write_bytes(b"")
        pauses_s = list(PAUSES_S)
        while True:
            before = self._furthest
            if any(self._attempt(url) for url in self._download.urls if self._is_hopeful(url)):
                return None
            if self._furthest > before:
                pauses_s = list(PAUSES_S)
            elif pauses_s and any(map(self._is_hopeful, self._urls)):
                time.sleep(pauses_s.pop(0))
            else:
                self._path.unlink()
                reasons = (f"{urlsplit(u).hostname}: {why}" for u, why in self._reasons.items())
                return "; ".join(dict.fromkeys(reasons))

    def _is_hopeful(self, url: str) -> bool:
        return url in self._urls and time.monotonic() < self._advanced_s + GIVE_UP_S

    def _attempt(self, url: str) -> bool:
        try:
            self._receive(url)
            return True
        except _AttemptError as error:
            self._reasons[url] = str(error)
            if error.final:
                self._urls.remove(url)
        except requests.RequestException as error:
            if _was_connected(error):
                self._answered.add(_server(url))
            self._reasons[url] = _explain(error, _server(url) in self._answered)
            if _server(url) not in self._answered:
                self._urls = [other for other in self._urls if _server(other) != _server(url)]
        return False

    def _receive(self, url: str) -> None:
        held = self._path.stat().st_size
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
        waits_s = CONNECT_S, ANSWER_WITHIN_S
        hooks = {"response": lambda *_, **__: self._answered.add(_server(url))}
        with requests.get(url, headers=headers, timeout=waits_s, stream=True, hooks=hooks) as reply:
            status = reply.status_code
            if status == requests.codes.range_not_satisfiable:
                self._path.write_bytes(b"")
            if not reply.ok:
                passing = status >= 500 or status in (408, 416, 429)
                raise _AttemptError(f"error {status}", final=not passing)
            self._write(reply, held)
        if self._download.is_at(self._path):
            return
        short = self._path.stat().st_size < (self._download.size_bytes or 0)
        if short and not any(header in reply.headers for header in _LENGTH_HEADERS):
            raise _AttemptError(_BROKE)
        self._path.write_bytes(b"")
        # After a Range, the fault may lie in the part that was held.
        raise _AttemptError("sent another file", final=not held)

    def _write(self, reply: requests.Response, held: int) -> None:
        # Status 200 says nothing: it comes with the whole file from some, and a part from others.
        part = re.match(r"bytes (\d+)-", reply.headers.get("Content-Range", ""))
        with self._path.open("r+b") as file:
            file.truncate(file.seek(min(int(part[1]), held) if part else 0))
            for chunk in reply.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                self._show(file.tell())
                if file.tell() > (self._download.size_bytes or _MAX_UNSIZED_BYTES):
                    return
                if file.tell() > self._furthest:
                    self._furthest, self._advanced_s = file.tell(), time.monotonic()


def _was_connected(error: requests.RequestException) -> bool:
    return isinstance(error, requests.ReadTimeout) or any(
        isinstance(cause, ProtocolError) for cause in error.args
    )


def _explain(error: requests.RequestException, answered: bool) -> str:
    """The library's own words are left out, because they may hold a proxy's password."""
    if isinstance(error, requests.ReadTimeout):
        return "no answer"
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate was refused"
    return _BROKE if answered else "cannot be reached"


def _server(url: str) -> str:
    return urlsplit(url).netloc
