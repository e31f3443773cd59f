"""Takes files out of Python and Debian packages, without root and without installing them."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinfolk.errors import UnavailableError

# The wheel is only read, so every machine asks for the same one.
_ANY_MACHINE = ("--python-version=3.11", "--platform=manylinux_2_28_x86_64", "--only-binary=:all:")


@contextmanager
def open_wheel(requirement: str, sha256: str | None = None) -> Iterator[zipfile.ZipFile]:
    _announce(requirement)
    with tempfile.TemporaryDirectory(prefix="kinfolk-") as folder:
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries=1"]
        _fetch(requirement, [*download, *_ANY_MACHINE, "--dest", folder, requirement])
        (wheel,) = Path(folder).iterdir()
        if sha256 and hashlib.sha256(wheel.read_bytes()).hexdigest() != sha256:
            raise UnavailableError(f"The package {requirement} came with the wrong checksum.")
        with zipfile.ZipFile(wheel) as archive:
            yield archive


def debian_root(package: str, holding: str, cache: Path) -> Path:
    """Return `/` if a path like `holding` is installed, or else where the package is unpacked."""
    unpacked = cache / package
    for root in (Path("/"), unpacked):
        if any(root.glob(holding)):
            return root
    if not shutil.which("apt-get"):
        raise UnavailableError(f"/{holding} is missing. Install what Debian calls {package}.")
    _announce(package)
    with building(unpacked) as root, tempfile.TemporaryDirectory(prefix="kinfolk-") as folder:
        for part in ("lists/partial", "archives/partial"):
            Path(folder, part).mkdir(parents=True)
        # With lists and archives of its own, apt needs no rights.
        own = (f"Dir::State::Lists={folder}/lists", f"Dir::Cache={folder}", "Debug::NoLocking=1")
        apt = ["apt-get", *(f"--option={option}" for option in own)]
        _fetch(package, [*apt, "update"], check=False)  # One dead source does not matter.
        wanted = ["--download-only", "--reinstall", "--no-install-recommends", "--yes", package]
        _fetch(package, [*apt, "install", *wanted])
        for archive in Path(folder, "archives").glob("*.deb"):
            _fetch(package, ["dpkg-deb", "--extract", str(archive), str(root)])
    return unpacked


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Give an empty folder that takes this name once it is complete, unless another was faster."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as beside:
        (draft := Path(beside, folder.name)).mkdir()
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


def _announce(package: str) -> None:
    print(f"Taking files out of the package {package}, without installing it...", file=sys.stderr)


def _fetch(package: str, command: list[str], *, check: bool = True) -> None:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if check and done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise UnavailableError(f"The package {package} could not be fetched. {cause}")
