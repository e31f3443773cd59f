"""Where the networks are kept: fetched, checked and converted once, then read from the cache."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings import conversion
from kinfolk.embeddings.downloads import Download
from kinfolk.embeddings.runtime import Network
from kinfolk.errors import UnavailableError
from kinfolk.heap import release_memory
from kinfolk.installation import demo_without_hub


@dataclass(frozen=True)
class ModelCache:
    folder: Path | None
    """The makers' files, only ever read. With none, they are downloaded into the cache."""
    cache: Path

    def defer(self, downloads: Sequence[Download]) -> list["CachedNetwork"]:
        """Make sure that the files are there. Each is checked and loaded at its first use."""
        if not all(map(self._seems_ready, downloads)):
            self.convert(downloads)
        return [CachedNetwork(self, download) for download in downloads]

    def convert(self, downloads: Sequence[Download]) -> list[Path]:
        """Return the converted files, which are made only if the cache lacks them."""
        try:
            if self.folder:
                _check_folder(self.folder.expanduser(), downloads)
            found = {download: self._find(download) for download in downloads}
            if missing := [download for download, path in found.items() if not path]:
                found |= self._prepare(missing)
        except OSError as error:
            place = error.filename or self.cache
            raise UnavailableError(f"No models: {place}: {error.strerror}.") from error
        return [path for path in found.values() if path]

    def has_downloaded(self, download: Download) -> bool:
        return (self.cache / "models" / download.name).exists()

    @property
    def _converted(self) -> Path:
        return self.cache / "networks"

    def _seems_ready(self, download: Download) -> bool:
        with suppress(OSError):
            is_given = not self.folder or download.fits(self.folder.expanduser() / download.name)
            return is_given and any(self._candidates(download))
        return False

    def _candidates(self, download: Download) -> Iterator[Path]:
        return self._converted.glob(f"{_stem(download)}.*.onnx")

    def _find(self, download: Download) -> Path | None:
        """A converted file is named for its recipe and contents, so that neither can go stale."""
        found = self._candidates(download)
        return next((path for path in found if path.name == _name(download, path)), None)

    def _prepare(self, downloads: Sequence[Download]) -> dict[Download, Path | None]:
        with self._alone() as drafts:
            # Another process may have done the work while this one waited.
            if missing := [download for download in downloads if not self._find(download)]:
                folder = self.folder.expanduser() if self.folder else self._fetch(missing, drafts)
                _convert(missing, folder, drafts)
            for download in missing:
                for stale in self._converted.glob(f"{download.converter}.*"):
                    stale.unlink()
                draft = drafts / download.converter
                draft.rename(self._converted / _name(download, draft))
            return {download: self._find(download) for download in downloads}

    @contextmanager
    def _alone(self) -> Iterator[Path]:
        """Keep other processes out, and give a folder for unfinished files."""
        self._converted.mkdir(parents=True, exist_ok=True)
        with (self._converted / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            drafts = self._converted / "drafts"
            drafts.mkdir(exist_ok=True)
            try:
                yield drafts
            finally:
                shutil.rmtree(drafts, ignore_errors=True)

    def _fetch(self, downloads: Sequence[Download], drafts: Path) -> Path:
        folder = self.cache / "models"
        folder.mkdir(exist_ok=True)
        if missing := [d for d in downloads if not d.is_at(folder / d.name)]:
            from kinfolk.embeddings.fetch import fetch_all  # Only a first start needs HTTP.

            failed = fetch_all(missing, drafts)
            for download in set(missing) - set(failed):
                shutil.move(drafts / download.name, folder / download.name)
            if failed:
                raise UnavailableError(
                    f"These models could not be downloaded:\n{_listed(failed)}\n"
                    f"Try again, or fetch them elsewhere and put them in {folder}.",
                    f"Or name a folder of all the model files with --models.\n{demo_without_hub()}",
                )
        return folder


class CachedNetwork(Network):
    """Loaded at its first use, so that a photo does not wait for the voice model."""

    def __init__(self, files: ModelCache, download: Download) -> None:
        self._files, self._download = files, download
        self._loading = threading.Lock()
        self._is_loaded = False

    def __call__(self, *inputs: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        self.load()
        return super().__call__(*inputs)

    def load(self) -> None:
        with self._loading:
            if not self._is_loaded:
                super().__init__(*self._files.convert([self._download]))
                self._is_loaded = True
                release_memory()


def _check_folder(folder: Path, downloads: Sequence[Download]) -> None:
    faults = {
        download: "damaged, or another version" if (folder / download.name).exists() else "missing"
        for download in downloads
        if not download.is_at(folder / download.name)
    }
    if faults:
        raise UnavailableError(
            f"The folder of models, {folder}, needs these files:\n{_listed(faults)}\n"
            "Put them there.",
            "Without --models, KINFOLK_MODELS or the setting models.folder, "
            f"Kinfolk downloads them itself.\n{demo_without_hub()}",
        )


def _listed(faults: Mapping[Download, str]) -> str:
    return "\n".join(f"  {d.name} ({fault})\n    {d.urls[0]}" for d, fault in faults.items())


def _convert(downloads: Sequence[Download], folder: Path, drafts: Path) -> None:
    command: list[str | Path] = [sys.executable, "-P", "-m", conversion.__name__]
    for download in downloads:
        command += [download.converter, folder / download.name, drafts / download.converter]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise UnavailableError(f"The models could not be converted in {drafts.parent}: {cause}")


def _name(download: Download, converted: Path) -> str:
    with converted.open("rb") as file:
        return f"{_stem(download)}.{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}.onnx"


def _stem(download: Download) -> str:
    digest = hashlib.sha256(download.checksum.encode())
    for recipe in sorted(Path(conversion.__file__).parent.glob("*.py")):
        digest.update(recipe.read_bytes())
    return f"{download.converter}.{digest.hexdigest()[:16]}"
