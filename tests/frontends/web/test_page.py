"""The page in Chromium."""

from unittest import mock

import pytest
from selenium.webdriver import ActionChains, Keys

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.recognition.galleries import Confusion, Galleries
from kinfolk.frontends.web.uploads import MAX_UPLOAD_BYTES
from kinfolk.words import Modality, Origin
from tests.support import samples
from tests.support.page import serving
from tests.support.reviewing import face_of
from tests.support.scenes import joined, read_scene
from tests.support.servers import wait_for

MARKUP = "<img src=x onerror=alert(1)> & a/b #1"


def origins(home, name):
    return [sample["origin"] for sample in home.call("people.samples", {"name": name})]


def test_with_no_daemon_now_says_so_and_faces_and_clips_still_show(browser, ui):
    browser.open(ui[1])
    browser.sees("Kinfolk is not running")
    browser.click("People")
    browser.click("Ada", ".people a")
    browser.sees("Recognition over time")
    wait_for(
        lambda: (
            [img.get_property("naturalWidth") > 0 for img in browser.all(".faces img")]
            == [True] * 5
        )
    )
    browser.click("Play enrolled voice")
    browser.find(".wave .heard")
    browser.click("History")
    browser.sees("Enrolled 5 face samples")


def test_a_person_is_added_renamed_and_forgotten_and_their_name_stays_text(browser, ui, tmp_path):
    kinfolk, url = ui
    (tmp_path / "notes.jpg").write_text("not a photo")
    browser.open(f"{url}#people")
    browser.click("Add a person")
    browser.find("[name=name]").send_keys(MARKUP)
    browser.find("[type=file]").send_keys(f"{samples.photo('Eli')}\n{tmp_path / 'notes.jpg'}")
    browser.click("Add", "[type=submit]")
    browser.find(".remarks", "notes.jpg")
    browser.click("Done")
    browser.click(MARKUP, ".people a")

    browser.click("Rename")
    browser.press("ada", Keys.ENTER)
    browser.find("[role=alert]", "Ada is already enrolled")
    browser.press(Keys.CONTROL, "a", Keys.NULL, "Zoë 李明", Keys.ENTER)
    browser.find("h1", "Zoë 李明")
    assert browser.focused.text == "Rename"

    browser.click("Forget")
    assert browser.focused.text == "Cancel"
    assert len(kinfolk.json("people")) == 3
    browser.click("Forget for good")
    browser.sees("Forgot Zoë")
    assert [person["person"] for person in kinfolk.json("people")] == ["Ada", "Ben"]


@pytest.mark.slow
def test_an_upload_is_refused_if_too_large_or_a_members_face(browser, home, tmp_path):
    with (tmp_path / "huge.mp4").open("wb") as huge:
        huge.truncate(MAX_UPLOAD_BYTES + 1)
    browser.open(f"{home.url}#people")
    browser.click("Add a person")
    browser.find("[name=name]").send_keys("Eve")
    for file, refusal in (huge.name, "That is too much"), (samples.photo("Ada"), "as Ada"):
        browser.find("[type=file]").send_keys(str(file))
        browser.click("Add", "[type=submit]")
        browser.find("[role=alert]", refusal)
        if file == huge.name:
            browser.click("Remove huge.mp4")
    browser.click("This is somebody else")
    browser.click("Add", "[type=submit]")
    browser.sees("Added 1 face to Eve")


def test_a_sample_is_confirmed_moved_taken_back_and_rejected(browser, home, networks):
    household, capture = home.household, face_of("Ada", 0, networks)
    with household.changing():
        id = household.keep(
            household.require("Ada"),
            capture,
            Origin.LEARNED,
            capture.embedding[None],
            capture.modality.other,
        )
    page = f"{home.url}#people/{household.require('Ada')}"
    browser.open(page)
    browser.click("Taught by voice")
    browser.click("Confirm")
    browser.click(f"confirmed face sample {id}")
    browser.click("Move")
    browser.click("Ben")
    browser.click("Move")
    browser.sees("Moved to Ben")
    assert origins(home, "Ben")[-1] == "confirmed"

    browser.click("History")
    browser.click("Undo to here")
    browser.find("h2", "Undo this and 1 later change?")
    browser.click("Undo")
    browser.sees("Undid 2 changes")
    assert origins(home, "Ada")[-1] == "learned"

    browser.open(page)
    browser.click(f"learned face sample {id}")
    browser.click("Not this person")
    browser.click("Delete sample")
    browser.sees("no longer be taken for Ada")
    assert set(origins(home, "Ada")) == {"enrolled"}


@pytest.mark.slow
def test_it_shows_recognition_and_who_is_easily_confused(browser, home):
    ada, ben = map(home.household.require, ("Ada", "Ben"))
    home.runner.state.tally.recognised(ada, Modality.VOICE, 0.87)
    alike = [Confusion(ben, ada, modality, 0.6) for modality in Modality]
    with mock.patch.object(Galleries, "confusions", return_value=alike):
        browser.open(f"{home.url}#people")
        browser.find(".confusions li", "Ada and BenTheir faces and voices are alike")
    browser.click("Ada", ".people a")
    browser.find(".trend figcaption", "Voice87%")


def test_a_visitor_is_named_by_keyboard_while_the_page_updates(browser, home):
    home.visitor("Eli", voice="Eli")
    browser.open(f"{home.url}#questions")
    browser.find("input", "Use face 2").send_keys(Keys.SPACE)
    browser.find("input", "Their name").send_keys("El")
    home.visitor("Finn")
    wait_for(lambda: len(browser.all(".question")) == 2, "a second card")
    browser.press("i", Keys.ENTER)
    browser.sees("Enrolled Eli, with 2 faces and 1 voice clip.")
    focused = "return document.activeElement.tagName"  # In one step: the old element may go.
    wait_for(lambda: browser.driver.execute_script(focused) == "MAIN", "focus to stay in the page")

    browser.click("Keep for later")
    browser.find(".badge", "Kept on disk")
    browser.click("Dismiss")
    browser.find("p", "cannot be undone")
    browser.click("Dismiss")
    browser.sees("Nobody is waiting for a name")


@pytest.mark.slow
def test_a_member_who_drifts_is_flagged_and_confirmed(browser, home, networks):
    drifting = {home.household.require("Ben"): [face_of("Ben", 0, networks)]}
    with mock.patch.object(Arbiter, "drifting", return_value=drifting):
        browser.open(f"{home.url}#people")
        browser.click("Needs confirming", ".people a")
        browser.click("Confirm", "a")
        browser.click("Yes, this is Ben")
        browser.sees("Confirmed Ben, with 1 face.")


def test_regions_are_drawn_by_pointer_and_by_keyboard(browser, home):
    def regions():
        return [entry["region"] for entry in home.call("cameras.ignored")]

    browser.open(home.url)
    wait_for(lambda: browser.find("canvas").get_property("width") == 480, "the picture")
    browser.click("Ignore a region")
    pad = browser.find(".sketchpad")
    left, up = -pad.size["width"] // 4, -pad.size["height"] // 4
    ActionChains(browser.driver, 0).click_and_hold(pad).move_by_offset(left, up).release().perform()
    browser.click("Ignore it")
    assert wait_for(regions) == [pytest.approx([0.25] * 4, abs=0.01)]

    browser.click("Stop ignoring region 1")
    wait_for(lambda: not regions())
    browser.find("button", "Ignore a region").send_keys(Keys.ENTER)
    browser.press(Keys.RIGHT, Keys.SHIFT, Keys.DOWN, Keys.NULL, Keys.ENTER)
    assert wait_for(regions) == [[0.37, 0.35, 0.3, 0.32]]
    assert browser.focused.text == "Ignore a region"


@pytest.mark.slow
def test_pausing_takes_the_picture_away(browser, home):
    browser.open(home.url)
    browser.find(".sensors li", "Microphone unavailable")
    browser.click("Pause")
    browser.click("1 hour")
    browser.click("Pause", "[type=submit]")
    browser.sees("Paused until")
    assert not browser.all("canvas")
    browser.click("Resume")
    browser.find(".sensors li", "Camera working")


@pytest.mark.parametrize("screen", ["desktop"])  # It chooses a size of its own.
@pytest.mark.parametrize("scheme", [pytest.param("light", marks=pytest.mark.slow), "dark"])
def test_every_view_fits_a_phone_and_names_its_controls(browser, home, scheme):
    home.household.rename("Ada", "W" * 100)
    home.visitor("Eli", voice="Eli")
    browser.look(340, 700, scheme)
    person = f"people/{home.household.require('W' * 100)}"
    views = {"now": "canvas", "people": ".people", person: ".clip", "history": ".changes"}
    views |= {"questions": ".question", "settings": ".rows", "room/1": "form", "enroll": "form"}
    for view, content in views.items():
        browser.open(f"{home.url}#{view}")
        browser.find(content)
        assert browser.run("return document.body.scrollWidth <= document.body.clientWidth"), view
        assert browser.unnamed_controls() == [], view
    red = int(browser.find("body").value_of_css_property("background-color")[5:].split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_the_household_leaves_the_screen_when_the_server_ends(browser, home):
    with serving(home.call) as address:
        browser.open(f"{address.url}#people")
        browser.sees("Ada")
    browser.sees("Kinfolk cannot be reached")
    assert "Ada" not in browser.find("body").text
    with serving(home.call, address.port):
        browser.find(".empty", "Open the whole address")
        assert "Ada" not in browser.find("body").text


@pytest.mark.slow
def test_through_a_real_daemon_it_shows_who_is_speaking_and_takes_photos(browser, ui, tmp_path):
    kinfolk, url = ui
    video = joined(*[read_scene(samples.video("Ada", 0, 8))] * 8).write(tmp_path / "ada.mkv")
    browser.open(url)
    browser.sees("Kinfolk is not running")
    with kinfolk.daemon("--camera", video, "--microphone", video):
        browser.find(".frame", "Ada")
        browser.find(".present li", "AdaSpeaking")
        browser.click("Ada", ".present a")
        browser.click("Add photos")
        browser.find("[type=file]").send_keys(str(samples.photo("Ada", 3)))
        browser.click("Add", "[type=submit]")
        browser.sees("Added 1 face to Ada")
        browser.click("Now")
        browser.click("That is not Ada")
        browser.click("Wrong name")
        browser.sees("no longer be taken for Ada")
    browser.sees("Kinfolk is not running")
