"""A first visit on a phone, to an app behind ingress, with no terminal."""

import time
import tomllib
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
            for size in SCREENS["phone"][::-1], SCREENS["phone"]:
                browser.look(*size)
                wait_for(lambda size=size: browser.run("return innerHeight") == size[1])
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


def test_an_app_offers_its_own_broker_and_whisper_for_a_room_with_only_a_satellite(
    kinfolk, tmp_path
):
    kinfolk.configure('rooms = []\n[wyoming]\nhost = "0.0.0.0"\n')
    with as_app(kinfolk, tmp_path), closing(Browser()) as browser, kinfolk.daemon():
        browser.look(*SCREENS["phone"])
        browser.driver.get(panel())
        browser.driver.switch_to.frame(0)
        browser.click("Add a room")
        browser.fill(name="Study")
        browser.click("No camera")
        browser.click("It has a voice satellite")
        assert "core-whisper" in browser.find("[name=recogniser]").get_property("value")
        browser.fill(recogniser="tcp://127.0.0.1:10300")
        browser.click("Save the room")
        browser.find("label:has(:checked)", "In StudyWith its voice satellite")
        browser.click("Settings")
        browser.click("Change MQTT broker")
        browser.click("own broker")
        browser.click("Save", "[type=submit]")
        browser.sees("through its own broker")
        assert browser.complaints() == []
    filed = tomllib.loads(kinfolk.home.settings_file.read_text())
    assert filed["rooms"] == [{"name": "Study", "wyoming_port": 10_301}]
    assert (filed["wyoming"]["host"], filed["mqtt"]) == ("0.0.0.0", {"host": "supervisor"})
