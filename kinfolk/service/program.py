"""Copies the running Kinfolk, with the very libraries that it runs on, to a folder of its own.

A copy needs no network and no compiler, and gives the versions that the user has already tried.
"""

import os
import re
import shutil
import sys
from importlib import metadata
from pathlib import Path

import kinfolk
from kinfolk.errors import UnavailableError
from kinfolk.service import machine

_HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")
_SERVICE_EXTRAS = re.compile(r"""extra == ['"](devices|home)['"]""")
_PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
_SITE = f"lib/{_PYTHON}/site-packages"
_LAUNCHER = "#!/opt/kinfolk/bin/python -I\nfrom kinfolk.cli.main import main\n\nmain()\n"


def is_hidden(path: Path) -> bool:
    """Whether the system service's sandbox keeps it from a path."""
    return any(p.is_relative_to(top) for p in (path.absolute(), path.resolve()) for top in _HIDDEN)


def system_python() -> Path:
    """Return a Python of this version that the service can reach."""
    for path in (Path(sys.executable).resolve(), Path("/usr/bin", _PYTHON)):
        if path.exists() and not is_hidden(path):
            return path
    raise UnavailableError(
        f"The system service cannot use the Python in {sys.base_prefix}. Install {_PYTHON} from "
        "your distribution, or install Kinfolk with the one in /usr/bin."
    )


def copy_program(folder: Path, python: Path) -> None:
    machine.run(python, "-I", "-m", "venv", "--without-pip", folder)
    site = folder / _SITE
    for place, file in _files().items():
        if ".." not in place.parts and file.is_file():
            (site / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, site / place)
            os.utime(site / place, ns=(0, file.stat().st_mtime_ns))  # Keeps bytecode valid.
    machine.write({folder / "bin/kinfolk": _LAUNCHER})
    (folder / "bin/kinfolk").chmod(0o755)


def finish_program(folder: Path) -> None:
    """Try the copy, which also compiles what the service imports and could not write itself."""
    modules = "systemd.daemon, kinfolk.cli.main, kinfolk.app.server, kinfolk.embeddings.registry"
    python = folder / "bin/python"
    machine.run(python, "-I", "-c", f"import {modules}")
    machine.run(python, "-I", "-m", "compileall", "-q", folder / _SITE / "kinfolk")


def _files() -> dict[Path, Path]:
    """Return each file to copy by its place in site-packages."""
    own = Path(kinfolk.__file__).parent
    # In a checkout some folders are links, which a search from the top does not follow.
    tops = own, own / "blueprints", machine.PACKAGING
    files = {file.relative_to(own.parent): file for top in tops for file in top.rglob("*")}
    return files | {
        Path(file): Path(file.locate())
        for name, library in _libraries().items()
        for file in library.files or ()
        # A checkout's other files point back at the checkout.
        if name != "kinfolk" or file.parts[0].endswith(".dist-info")
    }


def _libraries() -> dict[str, metadata.Distribution]:
    """Return Kinfolk and the installed libraries that the daemon needs."""
    found: dict[str, metadata.Distribution] = {}
    waiting = ["kinfolk"]
    while waiting:
        library = next(iter(metadata.distributions(name=waiting.pop())), None)
        if library and library.name not in found:
            found[library.name] = library
            waiting += [
                re.split(r"[^\w.-]", requirement)[0]
                for requirement in library.requires or ()
                if "extra ==" not in requirement or _SERVICE_EXTRAS.search(requirement)
            ]
    return found
