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

_DEMO = "To try Kinfolk with no model hub, run `scripts/test demo` in its checkout."


@dataclass(frozen=True)
class ModelCache:
    folder: Path | None
    """The makers' files, only ever read. With none, they are downloaded into the cache."""
    cache: Path

    def load(self, originals: Sequence[Download]) -> list[Network]:
        try:
            if self.folder:
                _check_folder(self.folder.expanduser(), originals)
            found = {original: self._find(original) for original in originals}
            if missing := [original for original, path in found.items() if not path]:
                found |= self._prepare(missing)
        except OSError as error:
            place = error.filename or self.cache
            raise UnavailableError(f"No models: {place}: {error.strerror}.") from error
        networks = [Network(path) for path in found.values() if path]
        release_memory()
        return networks

    @property
    def _converted(self) -> Path:
        return self.cache / "networks"

    def _find(self, original: Download) -> Path | None:
        """A converted file is named for its recipe and contents, so that neither can go stale."""
        found = self._converted.glob(f"{original.converter}.*.onnx")
        return next((path for path in found if path.name == _name(original, path)), None)

    def _prepare(self, originals: Sequence[Download]) -> dict[Download, Path | None]:
        with self._alone() as drafts:
            # Another process may have done the work while this one waited.
            if missing := [original for original in originals if not self._find(original)]:
                folder = self.folder.expanduser() if self.folder else self._fetch(missing, drafts)
                _convert(missing, folder, drafts)
            for original in missing:
                for stale in self._converted.glob(f"{original.converter}.*"):
                    stale.unlink()
                draft = drafts / original.converter
                draft.rename(self._converted / _name(original, draft))
            return {original: self._find(original) for original in originals}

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

    def _fetch(self, originals: Sequence[Download], drafts: Path) -> Path:
        folder = self.cache / "models"
        folder.mkdir(exist_ok=True)
        if missing := [o for o in originals if not o.is_at(folder / o.name)]:
            from kinfolk.embeddings.fetch import download  # Only a first start needs HTTP.

            failed = download(missing, drafts)
            for original in set(missing) - set(failed):
                shutil.move(drafts / original.name, folder / original.name)
            if failed:
                raise UnavailableError(
                    f"These models could not be downloaded:\n{_listed(failed)}\n"
                    f"Try again, or fetch them elsewhere and put them in {folder}.",
                    f"Or name a folder of all the model files with --models.\n{_DEMO}",
                )
        return folder


def _check_folder(folder: Path, originals: Sequence[Download]) -> None:
    faults = {
        original: "damaged, or another version" if (folder / original.name).exists() else "missing"
        for original in originals
        if not original.is_at(folder / original.name)
    }
    if faults:
        raise UnavailableError(
            f"The folder of models, {folder}, needs these files:\n{_listed(faults)}\n"
            "Put them there.",
            "Without --models, KINFOLK_MODELS or the setting models.folder, "
            f"Kinfolk downloads them itself.\n{_DEMO}",
        )


def _listed(faults: Mapping[Download, str]) -> str:
    return "\n".join(f"  {o.name} ({fault})\n    {o.urls[0]}" for o, fault in faults.items())


def _convert(originals: Sequence[Download], folder: Path, drafts: Path) -> None:
    command: list[str | Path] = [sys.executable, "-P", "-m", conversion.__name__]
    for original in originals:
        command += [original.converter, folder / original.name, drafts / original.converter]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise UnavailableError(f"The models could not be converted in {drafts.parent}: {cause}")


def _name(original: Download, converted: Path) -> str:
    with converted.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(original.checksum.encode())
    for recipe in sorted(Path(conversion.__file__).parent.glob("*.py")):
        digest.update(recipe.read_bytes())
    return f"{original.converter}.{digest.hexdigest()[:16]}.onnx"
