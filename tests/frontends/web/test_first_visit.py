"""As an app behind ingress, on a phone: from an empty home to a name on Now, with no terminal."""

import time
from contextlib import closing

import pytest

from tests.support.browser import SCREENS, Browser
from tests.support.ingress import as_app, panel
from tests.support.rtsp import Rtsp
from tests.support.scenes import joined, real_talker
from tests.support.servers import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

PASSWORD = "p@ss word"


def test_a_phone_goes_from_an_empty_home_to_a_named_person(kinfolk, data, tmp_path):
    video = joined(*[real_talker(data)] * 3).write(tmp_path / "camera.mkv")
    kinfolk.configure("rooms = []\n")
    with (
        as_app(kinfolk, tmp_path),
        Rtsp.playing(video, PASSWORD) as camera,
        closing(Browser()) as browser,
    ):
        browser.look(*SCREENS["phone"])
        with kinfolk.daemon():
            began_s = time.monotonic()
            browser.driver.get(panel())
            browser.driver.switch_to.frame(0)
            browser.click("Add a room")
            address = f"rtsp://{camera.url.rpartition('@')[2]}"
            browser.fill(name="Kitchen", camera_address=address)
            browser.fill(camera_user="admin", camera_password=PASSWORD)
            browser.click("Try the camera")
            browser.find(".tried canvas")
            browser.sees("That is enough")
            browser.sees("It has sound")
            browser.click("Save the room")

            browser.find("label", "With its camera and microphone")
            browser.fill(name="Zoë")
            browser.click("Start", "button")
            browser.find(".large", "Good morning")
            for shown in ".sitting canvas", "[aria-label=Loudness]", ".sitting .actions":
                assert browser.shows_at_once(browser.find(shown))
            wait_for(lambda: "Turn your head" in browser.text(), "the poses", 120)
            wait_for(lambda: "Zoë is enrolled" in browser.text(), "the result", 120)
            assert browser.text(".findings") == "Recognised by faceRecognised by voice"
            browser.click("See who is here")
            browser.find(".present li", "Zoë")
            browser.find(".frame", "Zoë")
            print(f"From an empty home to a named person: {time.monotonic() - began_s:.0f} s")

        browser.sees("Kinfolk cannot be reached")
        assert "Zoë" not in browser.text()
        with kinfolk.daemon():
            browser.find(".present li", "Zoë")
        assert browser.complaints() == []
