"""What the page says of a daemon that is unwell, and of rooms that it cannot watch."""

import re
import subprocess
from pathlib import Path
from unittest import mock

import cv2
import pytest

from kinfolk.frontends import web
from kinfolk.sensing.events import SensorState
from kinfolk.sensing.perception import Perception
from tests.support import samples
from tests.support.broker import Broker
from tests.support.long_videos import long_video
from tests.support.page import serving
from tests.support.processes import frozen
from tests.support.scenes import empty_room
from tests.support.servers import free_port, wait_for
from tests.support.whole_home import proxied, room

NOTE_FIRST_SPEECH = """
new MutationObserver(() => {
    if (document.querySelector(".voice-bars")) window.firstSpeech ??= document.body.textContent;
}).observe(document.body, {subtree: true, childList: true});
"""


@pytest.fixture
def wall(tmp_path):
    cv2.imwrite(str(path := tmp_path / "wall.jpg"), empty_room(1, 480, 360).frames[0])
    return path


@pytest.fixture
def ada(tmp_path):
    return long_video("Ada", tmp_path / "ada.mkv")


def is_green(browser):
    return bool(browser.all(".status .good"))


def test_the_page_knows_each_state_of_a_sensor_and_which_of_them_fail():
    script = Path(web.__file__).with_name("static").joinpath("health.js").read_text()
    tones = re.findall(r'^  (\w+): \["(\w+)", ', script, re.MULTILINE)
    assert {name: tone == "bad" for name, tone in tones} == {s: s.fails for s in SensorState}


def test_a_frozen_daemon_is_told_in_time_and_nothing_stays_as_if_live(browser, ui, ada):
    kinfolk, url = ui
    with kinfolk.daemon("--camera", ada, "--microphone", "none") as daemon:
        browser.open(url)
        browser.find(".present li", "Ada")
        wait_for(lambda: is_green(browser), "a green header")
        with frozen(daemon):
            wait_for(lambda: "does not answer" in browser.text(".notice"), "the notice", 5)
            assert browser.shows_at_once(browser.find(".notice"))
            assert not is_green(browser)
            assert "Ada" not in browser.text()
            assert not browser.all("canvas")
        browser.find(".sensors li", "Camera")
        assert "does not answer" not in browser.text()


@pytest.mark.slow
def test_a_page_whose_own_server_is_frozen_says_so_too(browser, ui, ada):
    kinfolk, url = ui
    with kinfolk.daemon("--camera", ada, "--microphone", "none"):
        browser.open(f"{url}#people")
        browser.sees("Here now")
        with frozen(kinfolk.ui):
            wait_for(lambda: "does not answer" in browser.text(".notice"), "the notice", 5)
            assert "Here now" not in browser.text()


def test_each_room_is_described_by_what_works_in_it(browser, ui, wall):
    kinfolk, url = ui
    kinfolk.configure(
        f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\n'
        f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{free_port()}"\n'
        + room("Hall", camera="no-such-camera.mkv")
        + room("Den", camera=wall, microphone="no-such-microphone.wav")
        + proxied("Study")[0]
    )
    with kinfolk.daemon():
        browser.open(url)
        browser.find("[aria-label=Den] .sensors li", "Camera working")
        browser.find("[aria-label=Hall] .sensors li", "Camera unavailable")
        assert not is_green(browser)
        assert "cannot tell who is here" in browser.text("[aria-label=Hall]")
        assert "Nobody is in view" in browser.text("[aria-label=Den]")
        assert "Voice satellite" in browser.text("[aria-label=Study]")
        assert "No camera or microphone" not in browser.text()
        assert "Nobody is here" not in browser.text()
        browser.click("History")
        for trouble in ("Camera unavailable in", "Microphone unavailable in", "MQTT broker"):
            assert browser.shows_at_once(browser.find(".notice", trouble))


@pytest.mark.slow
def test_a_room_that_is_occupied_by_somebody_unseen_says_so(browser, ui, tmp_path):
    kinfolk, url = ui
    with Broker(tmp_path / "broker") as broker, broker.watch() as radar:
        kinfolk.configure(room("Hall", occupancy_topic="radar") + broker.settings)
        with kinfolk.daemon():
            browser.open(url)
            browser.find(".sensors li", "Occupancy sensor has no reading")
            browser.sees("cannot tell who is here")
            radar.publish("radar", "ON")
            browser.find(".present li", "By the occupancy sensor")
            browser.sees("Somebody is in \u2068Hall\u2069.")
            assert "Nobody" not in browser.text("[aria-label=Hall]")
            assert is_green(browser)
            radar.publish("radar", "OFF")
            browser.sees("Nobody is here, by the occupancy sensor.")


@pytest.mark.slow
def test_a_room_with_only_a_satellite_is_well_and_one_with_nothing_is_not(browser, home):
    def call(name, *more):
        answer = home.call(name, *more)
        return answer | {"sensors": [], "satellites": satellites} if ".now" in name else answer

    satellites = ["Kitchen"]
    with serving(call) as address:
        browser.open(address.url)
        browser.sees("only when they speak to the voice satellite")
        assert is_green(browser)
        satellites.clear()
        browser.find(".notice", "has no camera, microphone or voice satellite")
        assert not is_green(browser)


@pytest.mark.slow
def test_a_camera_whose_frames_all_fail_is_shown_as_failing(browser, home):
    browser.open(home.url)
    browser.find(".sensors li", "Camera working")
    with mock.patch.object(Perception, "step", side_effect=ValueError):
        browser.find(".notice", "Camera failing in")
        assert not browser.all("canvas")


@pytest.mark.slow
def test_it_says_why_resume_cannot_end_the_pause_of_a_command(browser, ui):
    kinfolk, url = ui
    with kinfolk.daemon():
        browser.open(url)
        with kinfolk.spawn("pause", "--", "cat", stdin=subprocess.PIPE):
            browser.find(".notice", "Resume cannot work")
            assert not browser.find("button", "Resume").is_enabled()
        browser.find("button", "Pause")


def test_a_sentence_shows_as_speech_before_it_has_ended(browser, ui):
    kinfolk, url = ui
    kinfolk("pause")
    with kinfolk.daemon("--camera", "none", "--microphone", samples.recording("Ada", 0, 3)):
        browser.open(url)
        browser.run(NOTE_FIRST_SPEECH)
        browser.click("Resume")
        browser.find(".spoken")
        assert " spoke " not in wait_for(lambda: browser.run("return window.firstSpeech"))
        wait_for(lambda: not browser.all(".voice-bars"), "the end of the speech")


@pytest.mark.slow
def test_a_pause_is_not_said_to_close_the_sensors_of_an_enrollment(browser, home):
    def call(name, *more):
        answer = home.call(name, *more)
        return answer | {"paused": True, "sitting": True} if ".now" in name else answer

    with serving(call) as address:
        browser.open(address.url)
        browser.sees("an enrollment has its room's sensors open")
        assert "is closed" not in browser.text()
