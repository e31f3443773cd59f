"""A network that Kinfolk can do without: loaded at its first use, and never waited for."""

import logging
import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from kinfolk.embeddings.cache import ModelCache
from kinfolk.embeddings.downloads import Download
from kinfolk.embeddings.runtime import Network
from kinfolk.errors import UnavailableError

log = logging.getLogger(__name__)


class OptionalNetwork:
    """Safe to share between threads."""

    def __init__(self, download: Download, folder: Path | None, cache: Path, loss: str) -> None:
        self._download, self._cache, self._loss = download, cache, loss
        self._folder = folder.expanduser() if folder else None
        self._kept = cache / "models" / download.name
        self._network: Network | None = None
        self._sought = False
        self._loading = threading.Lock()

    def get(self) -> Network | None:
        """Only the first call reads the disk, and says what is lacking."""
        with self._loading:
            if not self._sought:
                self._sought = True
                if not (original := self._find()):
                    log.warning("%s", self._explain())
                elif path := self._runnable(original):
                    self._network = Network(path)
            return self._network

    def lack(self) -> str | None:
        """What is lost without the file and how to get it, or None if it is there."""
        return None if self._find() else self._explain()

    def obtain(self) -> bool:
        """Look for the file again, and download it unless a folder is named. May take minutes."""
        if not (self._find() or self._folder):
            with suppress(OSError):
                self._fetch()
        if not ((original := self._find()) and self._runnable(original)):
            return False
        with self._loading:
            if self._sought and not self._network:
                self._sought = False
                log.info("%s is there now, and in use.", self._download.name)
        return True

    def _runnable(self, original: Path) -> Path | None:
        if not self._download.converter:
            return original
        try:
            return ModelCache(original.parent, self._cache).convert([self._download])[0]
        except UnavailableError as error:
            log.warning("%s So %s.", error, self._loss)
            return None

    def _find(self) -> Path | None:
        with suppress(OSError):
            if self._download.is_at(self._kept):
                return self._kept
        with suppress(OSError):
            if self._folder and self._download.is_at(given := self._folder / self._download.name):
                self._keep(given)
                return given
        return None

    def _keep(self, given: Path) -> None:
        """As for the other models, a folder needs to be named only once."""
        with suppress(OSError):
            self._kept.parent.mkdir(parents=True, exist_ok=True)
            draft = self._kept.with_suffix(f".{os.getpid()}.{threading.get_ident()}")
            try:
                shutil.copyfile(given, draft).rename(self._kept)
            finally:
                draft.unlink(missing_ok=True)

    def _fetch(self) -> None:
        """It takes no lock on the cache, for which commands would have to wait."""
        from kinfolk.embeddings.fetch import fetch_quietly

        drafts = self._kept.with_name("drafts")
        drafts.mkdir(parents=True, exist_ok=True)
        try:
            if reasons := fetch_quietly(self._download, drafts):
                log.debug("%s could not be downloaded: %s", self._download.name, reasons)
            else:
                (drafts / self._download.name).rename(self._kept)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)

    def _explain(self) -> str:
        url = self._download.urls[0]
        if self._folder:
            cure = f"Fetch {url} and put it in {self._folder}."
        else:
            cure = (
                "The daemon downloads it when it can. "
                f"With no network, fetch {url} and put it in {self._kept.parent}."
            )
        return f"The model {self._download.name} is missing or damaged, so {self._loss}. {cure}"
