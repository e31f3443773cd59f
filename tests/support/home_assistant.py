"""A real Home Assistant core, in an environment and a process of its own."""

import filecmp
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import CACHE
from tests.support.servers import wait_for

HERE = Path(__file__).parents[1] / "home_assistant"
ENVIRONMENT = CACHE / "home-assistant"
PYTHON = ENVIRONMENT / "bin" / "python"
INSIDE = "KINFOLK_TEST_IN_NAMESPACE"
# The core's HTTP client starts zeroconf, which needs a route for multicast.
_LOOPBACK = 'ip link set lo up && ip route add 224.0.0.0/4 dev lo && "$@"'


def install():
    requirements, installed = HERE / "requirements.txt", ENVIRONMENT / "requirements.txt"
    if PYTHON.exists() and installed.exists() and filecmp.cmp(installed, requirements):
        return
    if python := shutil.which("python3.14"):
        subprocess.run([python, "-m", "venv", "--clear", ENVIRONMENT], check=True)
    elif shutil.which("micromamba"):
        packages = ["-c", "conda-forge", "python=3.14", "pip"]
        subprocess.run(["micromamba", "create", "-qy", "-p", ENVIRONMENT, *packages], check=True)
    else:
        pytest.skip("Home Assistant needs python3.14, or micromamba to install it")
    subprocess.run([PYTHON, "-m", "pip", "install", "-qr", requirements], check=True)
    shutil.copy(requirements, installed)


class HomeAssistant:
    def __init__(self, folder):
        self._folder, self.log = folder, folder / "log"
        folder.mkdir()
        (folder / "configuration.yaml").touch()

    def __enter__(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                [PYTHON, "-I", HERE / "embedded.py", self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self("states")
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=120)

    def __call__(self, *words):
        print(json.dumps(words, default=str), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self.log.read_text()
        return json.loads(line)

    def until(self, entity_id, state):
        """Return the entity's attributes once it is in that state."""
        now = lambda: self("states").get(entity_id, {})  # noqa: E731
        wait_for(lambda: now().get("state") == state, f"{entity_id} to be {state}", 90)
        return now()

    def complaints(self):
        parts = ("discovery", "entity", "models", "event", "image")
        faults = (
            *(f"mqtt.{part}" for part in parts),
            "sensor",
            "template",
            "automation",
            "blueprint",
        )
        return [
            line for line in self.log.read_text().splitlines() if any(f in line for f in faults)
        ]

    def until_gone(self, name):
        def traces():
            return [e for e in (*self("registered"), *self("states")) if f"_{name.lower()}" in e]

        wait_for(lambda: not traces(), f"the entities of {name} to go", 90)


def ran_in_a_namespace(request):
    """Run the test again inside one, unless this is that run."""
    if os.environ.get(INSIDE):
        return False
    install()
    namespace = ["unshare", "--net", "--map-root-user", "sh", "-c", _LOOPBACK]
    again = [sys.executable, "-m", "pytest", "-m", "slow", f"{request.path}::{request.node.name}"]
    environment = os.environ | {INSIDE: "1", "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    subprocess.run([*namespace, "sh", *again], env=environment, check=True)
    return True


def add_broker(ha, broker):
    other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    ha("add", "mqtt", {"broker": "127.0.0.1", "port": broker.port, "other_settings": other})
