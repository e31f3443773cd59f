"""Where the networks are kept: fetched, checked and converted once, then read from the cache."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kinfolk.embeddings import conversion
from kinfolk.embeddings.downloads import Download
from kinfolk.embeddings.runtime import Network, release_memory
from kinfolk.errors import UnavailableError
from kinfolk.installation import demo_without_hub


@dataclass(frozen=True)
class ModelCache:
    folder: Path | None
    """The makers' files, only ever read. With none, they are downloaded into the cache."""
    cache: Path

    def load(self, downloads: Sequence[Download]) -> list[Network]:
        networks = [Network(path) for path in self.convert(downloads)]
        release_memory()
        return networks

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

    def _find(self, download: Download) -> Path | None:
        """A converted file is named for its recipe and contents, so that neither can go stale."""
        found = self._converted.glob(f"{download.converter}.*.onnx")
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
        digest = hashlib.file_digest(file, "sha256")
    digest.update(download.checksum.encode())
    for recipe in sorted(Path(conversion.__file__).parent.glob("*.py")):
        digest.update(recipe.read_bytes())
    return f"{download.converter}.{digest.hexdigest()[:16]}.onnx"
