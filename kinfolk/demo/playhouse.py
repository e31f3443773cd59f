"""A temporary home with a bus of its own, where the real commands are run."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinfolk.demo.packages import debian_root
from kinfolk.errors import KinfolkError
from kinfolk.home import Home
from kinfolk.lab.private_bus import private_bus


class DemoError(KinfolkError):
    """Something that the demo is meant to show did not happen."""


Command = Callable[[list[str]], object]
"""Runs `kinfolk` with these words in this process, which saves loading the models each time."""


@dataclass(frozen=True)
class Playhouse:
    bus_address: str
    command: Command

    def run(self, *words: str) -> str:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as problems:
            status = self.command(list(words))
        if status:
            raise DemoError(f"`kinfolk {' '.join(words)}` failed: {problems.getvalue().strip()}")
        return out.getvalue()

    def ask(self, *words: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(*words, "--json").splitlines()]

    @contextmanager
    def start(self, *words: str) -> Iterator[subprocess.Popen[str]]:
        """Run a command in a process of its own."""
        command = [sys.executable, "-m", "kinfolk", *words]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.terminate()


@contextmanager
def enter_playhouse(command: Command, cache: Path, models: Path | None) -> Iterator[Playhouse]:
    """Move this process there for good. Of the user's home it shares only cache and models."""
    cache.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="kinfolk-demo-") as folder,
        private_bus(_with_dbus(cache / "samples")) as address,
    ):
        Home.at(Path(folder)).cache_folder.symlink_to(cache)
        os.environ.pop("KINFOLK_SOCKET", None)
        os.environ.update(
            KINFOLK_HOME=folder,
            KINFOLK_MODELS=str(models.absolute()) if models else "",
            DBUS_SESSION_BUS_ADDRESS=address,
        )
        with chdir(folder):
            yield Playhouse(address, command)


def _with_dbus(cache: Path) -> Mapping[str, str]:
    """Return an environment in which dbus-daemon can be run."""
    if shutil.which("dbus-daemon"):
        return os.environ
    root = debian_root("dbus", "usr/bin/dbus-daemon", cache)
    libraries = ":".join(map(str, root.glob("**/lib/*-linux-*")))
    return {"PATH": str(root / "usr/bin"), "LD_LIBRARY_PATH": libraries}
