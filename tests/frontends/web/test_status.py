import pytest

from tests.support.long_videos import long_video
from tests.support.whole_home import room


@pytest.mark.slow
def test_the_status_follows_the_rooms_and_names_no_command(browser, ui, tmp_path):
    kinfolk, url = ui
    kinfolk.configure("rooms = []")
    browser.open(f"{url}#status")
    browser.sees("There is no room")
    assert "kinfolk run" not in browser.text("main")
    video = long_video("Ada", tmp_path / "ada.mkv")
    hall = room("<b>hall", camera=video, microphone=video)
    kinfolk.configure(hall + room("attic", camera=tmp_path / "none.mkv"))
    with kinfolk.daemon():
        browser.find(".report .badge.good", "Working")
        browser.find(".report .badge.bad", "Failing")
        for words in "<b>hall", "px wide", "utterance", "Camera unavailable", "a second":
            browser.sees(words)
        assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
        assert browser.unnamed_controls() == []
    browser.sees("Kinfolk is not running.")
