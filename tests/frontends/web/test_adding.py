"""Adding files on the page."""

import shutil
import threading
from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from selenium.webdriver import Keys

from tests.support import samples
from tests.support.long_videos import long_video
from tests.support.page import serving
from tests.support.processes import cpu_s, wait_until_idle, wait_until_working
from tests.support.servers import wait_for


def begin(browser, url, name, *files):
    browser.open(f"{url}#people")
    browser.click("Add a person")
    browser.find("[name=name]").send_keys(name)
    pick(browser, *files)


def pick(browser, *files):
    """The driver alone would add to the field's files, where a real chooser replaces them."""
    found = browser.driver.execute_cdp_cmd(
        "Runtime.evaluate", {"expression": "document.querySelector('[type=file]')"}
    )
    chosen = {"objectId": found["result"]["objectId"], "files": [str(file) for file in files]}
    browser.driver.execute_cdp_cmd("DOM.setFileInputFiles", chosen)


def close_the_tab(browser):
    driver, working = browser.driver, browser.driver.current_window_handle
    driver.switch_to.new_window("tab")
    other = driver.current_window_handle
    driver.switch_to.window(working)
    driver.close()
    driver.switch_to.window(other)


WAYS_OUT = {
    "cancel": lambda browser: browser.click("Cancel"),
    "escape": lambda browser: browser.press(Keys.ESCAPE),
    "cross": lambda browser: browser.click("Close"),
    "tab": close_the_tab,
}


@pytest.mark.parametrize(
    ("way_out", "has_daemon"),
    [
        ("cancel", False),
        pytest.param("cancel", True, marks=pytest.mark.slow),
        pytest.param("escape", True, marks=pytest.mark.slow),
        pytest.param("cross", False, marks=pytest.mark.slow),
        pytest.param("tab", False, marks=pytest.mark.slow),
        pytest.param("tab", True, marks=pytest.mark.slow),
    ],
)
def test_leaving_ends_the_reading_and_stores_nothing(browser, ui, tmp_path, way_out, has_daemon):
    kinfolk, url = ui
    with kinfolk.daemon() if has_daemon else nullcontext(kinfolk.ui) as worker:
        begin(browser, url, "Finn", long_video("Finn", tmp_path / "finn.mkv", 40))
        browser.click("Add", "[type=submit]")
        wait_until_working(worker, 2)
        WAYS_OUT[way_out](browser)
        left_s = cpu_s(worker)
        wait_until_idle(worker)
        assert [person["person"] for person in kinfolk.json("people")] == ["Ada", "Ben"]
        assert cpu_s(worker) - left_s < 2


@pytest.mark.slow
def test_a_cancellation_that_comes_too_late_says_so(browser, home):
    stored, cancelled = threading.Event(), threading.Event()

    def call(name, *more):
        answer = home.call(name, *more)
        if name == "enrolling.enroll":
            stored.set()
            cancelled.wait(60)
        return answer

    with serving(call) as address:
        begin(browser, address.url, "Eli", samples.photo("Eli"))
        browser.click("Add", "[type=submit]")
        wait_for(stored.is_set, "the enrollment")
        browser.click("Cancel")
        try:
            browser.find(".toast", "too late to cancel. Enrolled 1 face sample of Eli")
        finally:
            cancelled.set()


def test_picks_add_up_and_one_can_be_removed_and_names_show_as_they_are(browser, home, tmp_path):
    (odd := tmp_path / 'the "best" 100%22.jpg').write_text("not a photo")
    begin(browser, home.url, "Eli", samples.photo("Eli"), samples.photo("Finn"))
    pick(browser, samples.recording("Eli", 0, 8), odd)
    browser.sees("4 files")
    browser.click("Remove Finn-0.jpg")
    browser.click("Add", "[type=submit]")
    browser.sees("Added 1 face and")
    assert browser.text(".remarks").startswith(odd.name)
    sources = {sample["source"] for sample in home.call("people.samples", {"name": "Eli"})}
    assert sources == {"Eli-0.jpg", "Eli-0-8s.wav"}


@pytest.mark.slow
def test_a_file_name_with_quotes_is_stored_as_it_is(browser, home, tmp_path):
    begin(browser, home.url, "Eli", shutil.copy(samples.photo("Eli"), tmp_path / '"Eli".jpg'))
    browser.click("Add", "[type=submit]")
    browser.sees("Added 1 face")
    assert home.call("people.samples", {"name": "Eli"})[0]["source"] == '"Eli".jpg'


def test_a_mixed_batch_enrolls_the_newcomer_and_explains_the_rest(browser, home, tmp_path):
    group = np.hstack([samples.picture(name, 1) for name in ("Eli", "Ada", "Finn")])
    cv2.imwrite(str(party := tmp_path / "party.jpg"), group)
    begin(browser, home.url, "Eli", party, samples.photo("Ada"), samples.photo("Eli"))
    browser.click("Add", "[type=submit]")
    said = browser.find(".remarks, [role=alert]").text
    assert "Added 2 faces to Eli" in browser.text("dialog")
    assert "Ada-0.jpg" in said
    assert "--" not in said
    assert "`" not in said


def test_the_box_for_a_twin_comes_with_no_word_of_an_option(browser, home):
    home.call("review.keep", {"id": home.visitor("Ada")})
    browser.open(f"{home.url}#questions")
    browser.find("input", "Their name").send_keys("Eve", Keys.ENTER)
    assert "--" not in browser.find("[role=alert]", "enrolled already, as Ada").text
    browser.click("very like a member")
    browser.click("Name", "[type=submit]")
    browser.sees("Enrolled Eve")
