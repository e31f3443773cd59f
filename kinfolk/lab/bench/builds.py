"""A version of Kinfolk, driven from outside as a user would: by its settings and commands."""

import hashlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kinfolk.embeddings.interface import Networks
from kinfolk.errors import UnavailableError
from kinfolk.home import Home, socket_address
from kinfolk.household.household import Household
from kinfolk.lab.bench.footage import Member, digest_of
from kinfolk.lab.private_bus import private_bus
from kinfolk.settings import Settings
from kinfolk.store.store import Store

OWN_CHECKOUT = Path(__file__).parents[3]
PYTHON = (sys.executable, "-P")
KINFOLK = (*PYTHON, "-m", "kinfolk")
NO_SENSORS = '[[rooms]]\nname = "room"\ncamera = "none"\nmicrophone = "none"\n'
BUS_NAME = "org.kinfolk.Identity1"
_START_S = 120
_LINK = shutil.ignore_patterns("cache")


@dataclass(frozen=True)
class Install:
    """A build with a home and a private bus."""

    home: Home
    environment: dict[str, str]

    @property
    def bus_address(self) -> str:
        return self.environment["DBUS_SESSION_BUS_ADDRESS"]

    def ask(self, operation: str) -> Any:
        """In plain HTTP, because Kinfolk's client refuses a daemon of another version."""
        with closing(http.client.HTTPConnection("kinfolk")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(_START_S)
            with socket_address(self.home.socket) as address:
                connection.sock.connect(address)
            headers = {"Content-Type": "application/json"}
            connection.request("POST", f"/api/{operation}", b"{}", headers)
            if (response := connection.getresponse()).status != http.client.OK:
                raise UnavailableError(f"{operation} failed: {response.read().decode()}")
            return json.load(response)

    def run(self, *words: object) -> str:
        command = [*KINFOLK, *map(str, words)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise UnavailableError(f"`kinfolk {words[0]}` failed: {done.stderr[-500:]}")
        return done.stdout

    def rows(self, *words: object) -> list[dict[str, Any]]:
        return list(map(json.loads, self.run(*words, "--json").splitlines()))

    @contextmanager
    def household(self, networks: Networks) -> Iterator[Household]:
        """Open the home in this process, which only this build's own may be."""
        with closing((store := Store(self.home.store_file)).database):
            yield Household(store, Settings(), lambda: networks)

    @contextmanager
    def daemon(
        self, settings: str = NO_SENSORS, one_core: bool = False
    ) -> Iterator[subprocess.Popen[str]]:
        """Give the process once its socket is there."""
        self.home.settings_file.write_text(settings)
        with subprocess.Popen(
            [*KINFOLK, "run"], env=self.environment, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                if one_core:  # Before it has begun any thread or child, so they all inherit this.
                    os.sched_setaffinity(process.pid, [min(os.sched_getaffinity(0))])
                wait_until(self.home.socket.exists, process)
                yield process
            finally:
                process.terminate()


@dataclass(frozen=True)
class Build:
    name: str
    checkout: Path
    models: Path
    cache: Path
    members: Sequence[Member]

    @contextmanager
    def install(self, enrolled: bool = True) -> Iterator[Install]:
        """Give a temporary home: an empty one, or a copy of one that this build has enrolled."""
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=self.cache))
            home = Home.at(Path(folder))
            if enrolled:
                shutil.copytree(self._enrolled, folder, symlinks=True, dirs_exist_ok=True)
            else:
                (self._kept / "cache").mkdir(parents=True, exist_ok=True)
                home.cache_folder.symlink_to(self._kept / "cache")
            environment = {
                "PYTHONPATH": str(self.checkout),
                "KINFOLK_HOME": folder,
                "KINFOLK_MODELS": str(self.models),
                "DBUS_SESSION_BUS_ADDRESS": stack.enter_context(private_bus()),
            }
            inherited = {k: v for k, v in os.environ.items() if not k.startswith("KINFOLK_")}
            inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # Or a baseline compiles at each start.
            yield Install(home, inherited | environment)

    @property
    def _kept(self) -> Path:
        """Each build converts the networks in its own way."""
        return self.cache / f"build-{hashlib.sha256(bytes(self.checkout)).hexdigest()[:12]}"

    @cached_property
    def _enrolled(self) -> Path:
        """It lasts as long as `cache`. A daemon first brings it up to date, as after an upgrade."""
        folder = self._kept / digest_of(f for member in self.members for f in member.enrolled_from)
        with self.install(enrolled=False) as install:
            if is_kept := folder.exists():
                shutil.copytree(folder, install.home.data_folder, True, _LINK, dirs_exist_ok=True)
            with install.daemon():
                for member in () if is_kept else self.members:
                    # The studio's faces are swapped in pairs.
                    install.run("enroll", member.name, *member.enrolled_from, "--twin")
                install.run("identify", self.members[0].enrolled_from[0])
            shutil.rmtree(folder, ignore_errors=True)
            install.home.data_folder.rename(folder)
        return folder


def wait_until(is_ready: Callable[[], object], process: subprocess.Popen[str]) -> None:
    deadline_s = time.monotonic() + _START_S
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline_s:
            process.kill()
            raise UnavailableError(f"A process did not start: {process.communicate()[1][-500:]}")
        time.sleep(0.01)
