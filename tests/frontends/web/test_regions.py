"""Ignored regions on the page, and double clicks."""

import pytest
from selenium.webdriver import Keys

from tests.support.servers import wait_for

SPOT = [0.4, 0.4, 0.02, 0.02]
COVER = [0.1, 0.1, 0.8, 0.8]


def regions(home):
    return [entry["region"] for entry in home.call("cameras.ignored")]


def draw(browser, home, *drawn):
    for region in drawn:
        home.call("cameras.ignore", {"region": region})
    browser.open(home.url)
    wait_for(lambda: browser.find("canvas").get_property("width") == 480, "the picture")


def test_a_double_click_removes_one_region(browser, home):
    draw(browser, home, [0.1, 0.3, 0.8, 0.2], [0.2, 0.3, 0.7, 0.4])
    browser.double_click("Stop ignoring region 2")
    assert regions(home) == [[0.1, 0.3, 0.8, 0.2]]


def test_a_double_click_or_a_held_key_begins_a_region_and_saves_none(browser, home):
    draw(browser, home)
    browser.double_click("Ignore a region")
    assert regions(home) == []
    held = {"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "autoRepeat": True}
    browser.driver.execute_cdp_cmd("Input.dispatchKeyEvent", held)
    browser.settle()
    assert regions(home) == []
    assert browser.focused == browser.find(".sketchpad")


@pytest.mark.slow
def test_a_double_click_dismisses_one_card(browser, home):
    for name in ("Eli", "Finn"):
        home.visitor(name)
    browser.open(f"{home.url}#questions")
    browser.double_click("Dismiss")
    assert len(home.call("review.waiting")) == 1


def test_a_small_covered_region_is_removed_and_brought_back(browser, home):
    draw(browser, home, SPOT, COVER)
    browser.click("Stop ignoring region 1")
    wait_for(lambda: regions(home) == [COVER], "its removal")
    home.call("presence.pause")  # The list needs no picture.
    browser.sees("Camera paused")
    browser.click("Bring back region 1")
    wait_for(lambda: regions(home) == [COVER, SPOT], "its return")


@pytest.mark.slow
def test_a_region_that_was_removed_elsewhere_takes_no_other_with_it(browser, home):
    draw(browser, home, COVER, SPOT)
    cross = browser.find("button", "Stop ignoring region 1")
    browser.run("window.remove = arguments[0].onclick", cross)
    home.call("cameras.unignore", {"number": 1})
    browser.run("remove()")
    browser.find(".toast")
    assert regions(home) == [SPOT]


@pytest.mark.slow
def test_a_region_that_is_drawn_to_the_edge_stays_on_the_picture(browser, home):
    draw(browser, home)
    browser.click("Ignore a region")
    box = browser.run("return arguments[0].getBoundingClientRect()", browser.find(".sketchpad"))
    # A sixteenth is exact in binary, and both it and the rest round up to three decimals.
    corner = {"x": box["x"] + box["width"] / 16, "y": box["y"] + box["height"] * 9 / 16}
    beyond = {"x": box["right"] + 5, "y": box["bottom"] + 5}
    for kind, place in ("mousePressed", corner), ("mouseMoved", beyond), ("mouseReleased", beyond):
        event = {"type": kind, "button": "left", "buttons": 1, "clickCount": 1, **place}
        browser.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
    browser.press(Keys.ENTER)
    ((x, y, width, height),) = wait_for(lambda: regions(home), "the region")
    assert 0.998 < x + width <= 1
    assert 0.998 < y + height <= 1
