import json
import subprocess

import cv2
import pytest

from tests.support.browser import SCREENS, Browser
from tests.support.command import Kinfolk
from tests.support.page import serving
from tests.support.reviewing import running
from tests.support.scenes import empty_room


@pytest.fixture(scope="package")
def chromium():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture(params=["desktop", pytest.param("phone", marks=pytest.mark.slow)])
def screen(request):
    return request.param


@pytest.fixture
def browser(chromium, screen):
    chromium.look(*SCREENS[screen])
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.complaints() == []


@pytest.fixture
def home(enrolled, networks, chromium, tmp_path):
    """A running household whose camera shows an empty room. `url` is its page."""
    cv2.imwrite(str(wall := tmp_path / "wall.jpg"), empty_room(1, 480, 360).frames[0])
    with (
        running(networks, enrolled.home.store_file, wall) as home,
        serving(home.call) as address,
    ):
        home.url = address.url
        yield home
        chromium.driver.get("about:blank")


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """A real `kinfolk ui` with no daemon: its home, and its address. The home's `ui` runs it."""
    kinfolk = Kinfolk(tmp_path_factory.mktemp("ui") / "home")
    words = "ui", "--no-browser", "--port", 0, "--json"
    with kinfolk.spawn(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        kinfolk.ui = process
        try:
            yield kinfolk, json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 0


@pytest.fixture
def ui(served, enrolled):
    """The same, with Ada and Ben freshly enrolled."""
    served[0].home.settings_file.unlink(missing_ok=True)
    # In one step, because the server may still be answering the test before.
    enrolled.home.store_file.replace(served[0].home.store_file)
    return served
