"""Found screens on the page."""

import pytest

from tests.support import screens
from tests.support.page import serving
from tests.support.reviewing import running
from tests.support.servers import wait_for


@pytest.fixture
def home(enrolled, networks, chromium, tmp_path):
    """A running household whose camera shows a television that is switched on."""
    camera = screens.as_scene(screens.switched_on, 30).write(tmp_path / "television.mkv")
    with running(networks, enrolled.home.store_file, camera) as home, serving(home.call) as address:
        home.url = address.url
        yield home
        chromium.driver.get("about:blank")


@pytest.mark.slow
def test_a_found_screen_is_outlined_dismissed_and_taken_back(browser, home):
    def counting():
        return home.runner.rooms["Kitchen"].pipeline.perception.screens.screens

    def box(selector):
        return browser.run("return arguments[0].getBoundingClientRect()", browser.find(selector))

    browser.open(home.url)
    browser.sees("Found and ignored")
    outline, picture = box(".found-screen path"), box("canvas")
    assert (outline["x"] - picture["x"]) / picture["width"] == pytest.approx(0.55, abs=0.03)
    assert outline["height"] / picture["height"] == pytest.approx(0.39, abs=0.03)
    assert browser.unnamed_controls() == []
    browser.double_click("Not a screen: screen 1")
    browser.sees("It is a screen")
    assert counting() == ()
    browser.click("It is a screen: screen 1")
    wait_for(counting, "its return")
