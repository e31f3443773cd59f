import json
import subprocess

import pytest

from tests.support.command import Kinfolk


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """A real `kinfolk ui` with no daemon: its home, and its address."""
    kinfolk = Kinfolk(tmp_path_factory.mktemp("ui") / "home")
    words = "ui", "--no-browser", "--port", 0, "--json"
    with kinfolk.spawn(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield kinfolk, json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 0


@pytest.fixture
def ui(served, enrolled):
    """The same, with Ada and Ben freshly enrolled."""
    # In one step, because the server may still be answering the test before.
    enrolled.home.store_file.replace(served[0].home.store_file)
    return served
