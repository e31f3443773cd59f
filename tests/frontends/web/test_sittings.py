"""Sittings as the page's server holds them."""

import json
import time

import pytest

from kinfolk.errors import BadInputError, NotFoundError
from kinfolk.frontends.web.sittings import MAX_SITTINGS, UNWATCHED_S, Sittings
from tests.support import samples
from tests.support.page import fetch
from tests.support.reviewing import running
from tests.support.servers import wait_for
from tests.support.whole_home import room

ELI = {"name": "Eli", "room": "Kitchen"}


@pytest.fixture
def kitchen(networks, tmp_path):
    with running(networks, tmp_path / "household.db", samples.photo("Eli")) as home:
        yield home


def under_way(sitting):
    return wait_for(lambda: (sitting.look()["progress"] or {}).get("poses", {}).get("straight"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("end", "said"), [("cancel", "Cancelled"), ("lock", "lost touch"), ("pause", "paused")]
)
def test_a_sitting_that_is_left_stores_nothing_and_gives_the_room_back(kitchen, end, said):
    skipped_s = 0
    sittings = Sittings(kitchen.call, lambda: time.monotonic() + skipped_s)
    under_way(sitting := sittings.find(sittings.begin(ELI)))
    if end == "cancel":
        assert "failure" in sitting.cancel()
    elif end == "pause":
        kitchen.call("presence.pause")
    else:
        skipped_s = UNWATCHED_S + 1
    wait_for(lambda: sitting.has_ended)
    assert said in sitting.look()["failure"]["message"]
    assert not kitchen.household.people
    kitchen.call("presence.resume")
    assert kitchen.opened.control.wants("Kitchen")


@pytest.mark.slow
def test_a_cancellation_that_comes_too_late_gives_what_was_stored(kitchen):
    sittings = Sittings(kitchen.call)
    under_way(sitting := sittings.find(sittings.begin(ELI)))
    sitting.finish()
    wait_for(lambda: "enrolled" in sitting.look())
    assert sitting.cancel()["enrolled"]["id"] == kitchen.household.find("Eli")


@pytest.mark.parametrize(
    "arguments",
    [ELI | {"camera": "a.jpg"}, ELI | {"microphone": "default"}, ELI | {"way": "a.jpg"}, {}, []],
)
def test_the_page_cannot_name_a_sensor(arguments):
    with pytest.raises(BadInputError, match="no sensor"):
        Sittings(pytest.fail).begin(arguments)


def test_ended_sittings_make_way_for_new_ones():
    def ask(name, arguments):
        raise NotFoundError("There is no such room.", "Use --room.")

    sittings, ids = Sittings(ask), []
    for _ in range(MAX_SITTINGS + 1):
        ids.append(sittings.begin(ELI))
        assert sittings.find(ids[-1]).cancel()["failure"]["message"] == "There is no such room."
    with pytest.raises(NotFoundError):
        sittings.find(ids[0])


@pytest.mark.slow
def test_with_no_daemon_a_sitting_can_be_finished_early(ui):
    kinfolk, url = ui
    kinfolk.configure(room("Kitchen", microphone=samples.enrollment("Eli") / "voice.wav"))
    id = json.loads(fetch(f"{url}sittings", "POST", json.dumps(ELI)).body)["id"]

    def look():
        return json.loads(fetch(f"{url}sittings/{id}").body)

    wait_for(lambda: (look()["progress"] or {}).get("speech_s", 0) > 3)
    assert fetch(f"{url}api/overview.now", "POST", "{}").status == 200
    fetch(f"{url}sittings/{id}/finish", "POST")
    assert 3 < wait_for(lambda: look().get("enrolled"))["speech_s"] < 20
