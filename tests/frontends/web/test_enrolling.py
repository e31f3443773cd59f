"""Enrolling in the page: sittings with a room's sensors or satellite, and a phone's video."""

from fractions import Fraction

import av
import numpy as np
import pytest

from kinfolk.frontends.web.uploads import MAX_UPLOAD_BYTES
from kinfolk.values import SAMPLE_RATE_HZ
from tests.frontends.web.test_adding import pick
from tests.support import samples
from tests.support.browser import PLAIN_HOST
from tests.support.long_videos import long_video
from tests.support.satellite import Recogniser, say
from tests.support.scenes import FPS, Scene, read_scene
from tests.support.servers import free_port, wait_for
from tests.support.whole_home import proxied, room

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("screen", ["phone"])]

NOTE_PROMPTS = """
window.said = [];
const voices = [{localService: false, lang: "en-US"}, {localService: true, lang: "en-GB"}];
speechSynthesis.getVoices = () => voices;
speechSynthesis.speak = ({text, voice}) => text && said.push([text, voice.localService]);
window.SpeechSynthesisUtterance = function (text) { this.text = text; };
"""


def counts(kinfolk):
    return {row["person"]: (row["faces"], row["voices"]) for row in kinfolk.json("people")}


def begin(browser, url, name):
    browser.open(f"{url}#people")
    browser.click("Enroll a person")
    browser.fill(name=name)


def go_offline(browser, offline):
    conditions = {
        "offline": offline,
        "latency": 0,
        "downloadThroughput": -1,
        "uploadThroughput": -1,
    }
    browser.driver.execute_cdp_cmd("Network.enable", {})
    browser.driver.execute_cdp_cmd("Network.emulateNetworkConditions", conditions)


def test_a_sitting_outlasts_a_lost_connection_and_goes_on_to_the_satellite(browser, ui, tmp_path):
    kinfolk, url = ui
    kitchen, port = proxied("Kitchen", camera=long_video("Eli", tmp_path / "eli.mkv"))
    with Recogniser() as recogniser:
        kinfolk.configure(kitchen + recogniser.settings)
        with kinfolk.daemon():
            begin(browser, url, "<b>Eli")
            browser.run(NOTE_PROMPTS)
            browser.click("Start", "button")
            browser.find(".poses .good", "Straight")
            browser.sees("Turn your head")
            assert browser.shows_at_once(browser.find(".sitting canvas"))
            assert browser.shows_at_once(browser.find("button", "Finish early"))
            assert browser.unnamed_controls() == []
            wait_for(lambda: browser.run("return !document.querySelector('video').paused"))
            go_offline(browser, True)
            try:
                browser.sees("The connection is lost")
            finally:
                go_offline(browser, False)
            browser.click("Finish early")
            browser.find("h1", "<b>Eli is enrolled")
            assert {is_local for _, is_local in browser.run("return said")} == {True}

            browser.run("said.length = 0")
            browser.click("Add the voice")
            browser.click("Start", "button")
            browser.sees("Say the wake word")
            assert [say(port, samples.speech("Eli", take, 18)) for take in range(2)] == ["", ""]
            browser.find(".outcome", "s of speech")
            assert browser.run("return said") == []
            browser.click("See who is here")
            browser.find(".present li", "<b>Eli")
    assert all(counts(kinfolk)["<b>Eli"])


def test_cancelling_or_leaving_stores_nothing_and_a_twin_is_asked_about(browser, ui, tmp_path):
    kinfolk, url = ui
    hall = room("Hall", camera=long_video("Eli", tmp_path / "eli.mkv"))
    kinfolk.configure(hall + room("Den", camera=long_video("Ada", tmp_path / "ada.mkv")))
    with kinfolk.daemon():
        for leave in (lambda: browser.click("Cancel"), browser.driver.back):
            begin(browser, url, "Eli")
            browser.click("Start", "button")
            browser.find(".poses .good")
            leave()
            browser.find(".toast", "Nothing was stored")
            wait_for(lambda: not kinfolk.call("presence.status")["sitting"])
            browser.driver.get("about:blank")
        assert counts(kinfolk).keys() == {"Ada", "Ben"}

        begin(browser, url, "Eve")
        browser.click("In Den")
        browser.click("Start", "button")
        assert "--" not in browser.find("[role=alert]", "enrolled already, as Ada").text
        browser.click("is somebody else")
        browser.find(".poses .good")
        browser.click("Finish early")
        browser.find("h1", "Eve is enrolled")


def test_a_paired_phone_holds_a_sitting_over_plain_http_until_it_is_revoked(
    browser, kinfolk, tmp_path
):
    video = long_video("Eli", tmp_path / "eli.mkv")
    page = f'[page]\nhost = "127.0.0.1"\nname = "{PLAIN_HOST}"\nport = {free_port()}\n'
    # A silent microphone keeps the sitting waiting for longer than it may go unwatched.
    silence = Scene().lasting(120).write(tmp_path / "silence.wav")
    kinfolk.configure(room("Hall", camera=video, microphone=silence) + page)
    browser.look(360, 600)
    with kinfolk.daemon():
        browser.driver.get(kinfolk.json("ui", "--pair")[0]["url"])
        wait_for(browser.find("form").is_displayed)
        browser.press("Phone")
        browser.click("Pair", "button")
        browser.click("Enroll a person")
        assert not browser.run("return isSecureContext")
        browser.fill(name="Eli")
        browser.click("Start", "button")
        browser.find(".advice", "hears nothing")
        for shown in ".sitting canvas", ".sitting .actions":
            assert browser.shows_at_once(browser.find(shown))
        kinfolk("devices", "--revoke", "Phone")
        browser.sees("not paired any more")
        assert not browser.all("canvas")
        wait_for(lambda: not kinfolk.call("presence.status")["sitting"], "the sitting's end")
        assert counts(kinfolk) == {}


def as_a_phone_records(scene, path):
    """Upright, but stored on its side, in 10-bit HEVC with AAC, in a QuickTime file."""
    with av.open(str(path), "w") as file:
        options = {"preset": "ultrafast", "x265-params": "log-level=none"}
        video = file.add_stream("libx265", FPS, options)
        video.width, video.height = scene.frames[0].shape[:2]
        video.pix_fmt, video.codec_tag = "yuv420p10le", "hvc1"
        video.set_display_rotation(-90)
        sound = file.add_stream("aac", 44_100, layout="stereo")
        for picture in scene.frames:
            stored = np.ascontiguousarray(np.rot90(picture))
            file.mux(video.encode(av.VideoFrame.from_ndarray(stored, "bgr24")))
        audio = av.AudioFrame.from_ndarray(scene.audio[None].astype(np.float32), "flt", "mono")
        audio.sample_rate, audio.pts = SAMPLE_RATE_HZ, 0
        audio.time_base = Fraction(1, SAMPLE_RATE_HZ)
        file.mux([*sound.encode(audio), *sound.encode(), *video.encode()])
    return path


def test_with_no_room_the_phone_records_a_video(browser, ui, tmp_path):
    kinfolk, url = ui
    kinfolk.configure("rooms = []")
    with (tmp_path / "huge.mov").open("wb") as huge:
        huge.truncate(MAX_UPLOAD_BYTES + 1)
    (broken := tmp_path / "broken.mov").write_text("not a video")
    scene = read_scene(samples.video("Eli", 0, 8)).sized(540, 960)
    begin(browser, url, "Eli")
    browser.find("button", "Record a video")
    assert browser.find("[type=file]").get_dom_attribute("capture") == "user"
    for file, refusal in (huge.name, "Record a shorter one"), (broken, "Nothing was added"):
        pick(browser, file)
        browser.find("[role=alert]", refusal)
    go_offline(browser, True)
    try:
        pick(browser, as_a_phone_records(scene, tmp_path / "IMG_0001.MOV"))
        browser.find("button", "Send the video again")
    finally:
        go_offline(browser, False)
    browser.click("Send the video again")
    browser.find("h1", "Eli is enrolled")
    assert all(counts(kinfolk)["Eli"])
    assert kinfolk.json("identify", samples.photo("Eli", 2))[0]["person"] == "Eli"


def test_files_instead_keep_the_typed_name_and_lead_to_the_person(browser, ui, tmp_path):
    (notes := tmp_path / "notes.jpg").write_text("not a photo")
    begin(browser, ui[1], "Eli")
    browser.click("Use photos or recordings")
    browser.find("[type=file]").send_keys(f"{samples.photo('Eli')}\n{notes}")
    browser.click("Add", "[type=submit]")
    browser.find(".remarks", "notes.jpg")
    browser.click("Done")
    browser.click("Enroll again")
    browser.find("h1", "Enroll Eli again")
