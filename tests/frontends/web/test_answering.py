"""Cards and dialogs, while the household changes behind them."""

import pytest
from selenium.webdriver import Keys

from kinfolk.daemon.questions import MAX_NEWCOMERS
from kinfolk.daemon.review.group import GroupKind
from kinfolk.daemon.review.groups import MAX_GROUPS
from tests.support import samples
from tests.support.scenes import read_scene
from tests.support.servers import wait_for


def faces(home, name):
    return [s for s in home.call("people.samples", {"name": name}) if s["modality"] == "face"]


def open_sample(browser, home, sample):
    browser.open(f"{home.url}#people/{sample['person_id']}")
    browser.click(f"face sample {sample['id']}")


def test_a_card_that_is_being_filled_in_outlasts_any_number_of_newcomers(browser, home):
    home.visitor("Eli", visits=1, seen_s=11)
    browser.open(f"{home.url}#questions")
    browser.find("input", "Their name").send_keys("El")
    browser.settle()
    for _ in range(MAX_GROUPS[GroupKind.VISITOR] + 1):
        home.visitor("Finn", visits=1, seen_s=60)
    browser.settle()
    assert len(browser.all(".question")) == MAX_NEWCOMERS + 1
    browser.press("i", Keys.ENTER)
    browser.sees("Enrolled Eli, with 3 faces")


@pytest.mark.slow
def test_an_address_opens_the_page_at_a_card(browser, home):
    for id in [home.visitor(name) for name in ("Eli", "Finn")]:
        browser.open(f"{home.url}#questions/{id}")
        browser.find(f".question:first-child #title-{id}")
    home.call("review.dismiss", {"id": id})
    browser.find(".notice", "not waiting for a name any more")


def test_only_what_is_ticked_is_kept(browser, home):
    id = home.visitor("Eli", voice="Eli")
    second = home.call("review.media", {"id": id, "number": 2})
    browser.open(f"{home.url}#questions")
    for left_out in ("Use face 1", "Use clip 4"):
        browser.find("input", left_out).send_keys(Keys.SPACE)
    browser.click("Keep for later")
    browser.find(".badge", "Kept on disk")
    (kept,) = home.household.store.kept.all()
    assert [snippet.modality for snippet in kept.snippets] == ["face", "face"]
    assert kept.snippets[0].contents == second
    assert [tick.is_selected() for tick in browser.all(".tick input")] == [True, True]


@pytest.mark.parametrize(
    "clicks",
    [
        ("Not this person", "Delete sample"),
        pytest.param(("Delete", "Delete sample"), marks=pytest.mark.slow),
        pytest.param(("Move", "Eli", "Move"), marks=pytest.mark.slow),
    ],
    ids=lambda clicks: clicks[0],
)
def test_a_sample_that_was_moved_meanwhile_is_left_alone(browser, home, clicks):
    home.call("review.name", {"id": home.visitor("Eli"), "name": "Eli"})
    sample = faces(home, "Ada")[0]
    open_sample(browser, home, sample)
    home.call("people.confirm", {"id": sample["id"], "name": "Ben"})
    for name in clicks:
        browser.click(name)
    browser.find(".toast")
    assert "has since been moved to Ben" in browser.text(".toast")
    assert sample["id"] in [face["id"] for face in faces(home, "Ben")]
    wait_for(lambda: len(browser.all(".faces img")) == 4 and not browser.all("dialog"))


def test_forget_says_what_else_goes_and_spares_whoever_has_taken_the_name(browser, home):
    browser.open(f"{home.url}#people/{home.household.require('Ada')}")
    browser.click("Forget")
    said = browser.text("dialog")
    home.household.rename("Ada", "Adele")
    home.household.rename("Ben", "Ada")
    browser.click("Forget for good")
    wait_for(lambda: browser.all("dialog [role=alert], .toast"), "an answer")
    assert len(home.call("people.everyone")) == 2
    for cleared in ("history", "Kept visitors", "Rejections", "Home Assistant", "backups"):
        assert cleared in said


def test_history_tells_removals_apart_and_says_what_undo_does(browser, home):
    poor, *wrong = faces(home, "Ada")[:3]
    for sample in wrong:
        home.call("people.reject", {"id": str(sample["id"])})
    browser.open(f"{home.url}#history")
    browser.click("Undo to here")
    assert browser.text("dialog").count("be taken for Ada again") == 2
    assert len({effect.text for effect in browser.all("dialog li")}) == 2

    open_sample(browser, home, poor)
    browser.click("Delete")
    browser.click("Delete sample")
    browser.sees("Deleted a face of Ada")
    assert len(faces(home, "Ada")) == 2
    assert home.call("learning.history")["changes"][0]["action"] == "deleted"


@pytest.mark.slow
def test_a_wrong_name_is_taken_from_the_face_and_the_voice(browser, home):
    browser.open(home.url)
    home.play(read_scene(samples.video("Ada", 0, 8)))
    browser.click("That is not Ada")
    promise = browser.text("dialog p")
    browser.click("Wrong name")
    browser.find(".toast")
    assert "A face or voice like that" in browser.text(".toast")
    assert "undo this in History" in promise
