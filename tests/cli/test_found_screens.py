"""Found screens in the running daemon, in the store, in `ignore` and in `replay`."""

from contextlib import closing

import pytest

from kinfolk.household.household import Household
from kinfolk.household.screens import MAX_DISMISSED, store_memory, stored_memory
from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.memory import Screen, ScreenMemory
from kinfolk.settings import Room, Settings
from kinfolk.store.store import Store
from tests.support import samples, screens
from tests.support.reviewing import answering, running
from tests.support.scenes import read_scene, side_by_side
from tests.support.servers import wait_for

HALL, DEN = Room(name="Hall"), Room(name="Den")
ROOMS = '[[rooms]]\nname = "Hall"\n[[rooms]]\nname = "Den"'
SCREEN = Screen("3fa2c1d0", ((0.6, 0.1), (1.1, 0.05), (1.1, 0.5), (0.6, 0.4)))


def stored(kinfolk, room, memory=None):
    store = Store(kinfolk.home.store_file)
    with closing(store.database):
        household = Household(store, Settings(), lambda: None)
        if memory:
            store_memory(household, room, memory)
        return stored_memory(household, room)


def test_a_found_screen_is_listed_dismissed_and_taken_back(kinfolk):
    kinfolk.configure(ROOMS)
    stored(kinfolk, DEN, ScreenMemory((SCREEN,)))
    (entry,) = kinfolk.json("ignore", "--screens")
    assert (entry["room"], entry["dismissed"]) == ("Den", False)
    assert entry["region"] == [0.6, 0.05, 0.4, 0.45]
    assert SCREEN.id in kinfolk("ignore").out
    assert kinfolk.json("ignore") == []
    advice = kinfolk("ignore", "--not-a-screen", SCREEN.id).err
    assert kinfolk.json("ignore", "--not-a-screen", SCREEN.id) == [entry | {"dismissed": True}]
    assert kinfolk.json("ignore", *advice.split()[-2:]) == [entry]


def test_a_wrong_id_or_one_that_two_rooms_have_is_refused(kinfolk):
    kinfolk.configure(ROOMS)
    for room in HALL, DEN:
        stored(kinfolk, room, ScreenMemory((SCREEN,)))
    assert "no screen abc" in kinfolk("ignore", "--is-a-screen", "abc", status=1).err
    assert "--room" in kinfolk("ignore", "--not-a-screen", SCREEN.id, status=1).err
    kinfolk("ignore", "--not-a-screen", SCREEN.id, "--room", "den")
    assert [entry["dismissed"] for entry in kinfolk.json("ignore", "--screens")] == [False, True]


@pytest.mark.slow
def test_too_many_dismissals_are_refused(kinfolk):
    kinfolk.configure(ROOMS)
    places = [quads.of_region((n / 40, 0, 0.02, 0.1)) for n in range(MAX_DISMISSED + 1)]
    stored(kinfolk, HALL, ScreenMemory(tuple(Screen(str(n), p) for n, p in enumerate(places))))
    for number in range(MAX_DISMISSED):
        kinfolk("ignore", "--not-a-screen", number)
    assert "At most" in kinfolk("ignore", "--not-a-screen", MAX_DISMISSED, status=1).err


def test_screens_are_not_kept_for_a_picture_that_is_turned_otherwise(kinfolk):
    memory = ScreenMemory((SCREEN,), ((0.1, 0.2, 90),), {SCREEN.id: 3})
    assert stored(kinfolk, HALL, memory) == memory
    assert stored(kinfolk, Room(name="Hall", rotate=90)) == ScreenMemory()


def test_the_daemon_keeps_a_screen_through_a_pause_and_a_restart(enrolled, networks, tmp_path):
    def counting():
        return [
            screen.id for screen in home.runner.rooms["Kitchen"].pipeline.perception.screens.screens
        ]

    enrolled.configure('[[rooms]]\nname = "Kitchen"')
    with running(networks, enrolled.home.store_file) as home:
        home.play(screens.as_scene(screens.switched_on, 4))
        (entry,) = wait_for(lambda: home.call("cameras.screens"), "its storing")
        home.call("presence.pause")
        home.call("presence.resume")
        assert counting() == [entry["id"]]
    with running(networks, enrolled.home.store_file) as home, answering(home, enrolled):
        assert counting() == [entry["id"]]
        enrolled("ignore", "--not-a-screen", entry["id"])
        assert counting() == []
        enrolled("ignore", "--is-a-screen", entry["id"])
        assert counting() == [entry["id"]]
        home.play(screens.as_scene(lambda _: screens.room(1), 1))
        assert counting() == []


@pytest.mark.slow
def test_replay_uses_stored_screens_and_neither_stores_nor_forgets_any(enrolled, tmp_path):
    enrolled.configure(ROOMS)
    found = screens.as_scene(screens.switched_on, 4).write(tmp_path / "television.mkv")
    enrolled("replay", found)
    assert stored(enrolled, HALL) == ScreenMemory()

    both = side_by_side(*(read_scene(samples.video(name)) for name in ("Ada", "Ben"))).silent()
    video = both.lasting(4).write(tmp_path / "both.mkv")
    left = Screen("left", quads.of_region((0, 0, 0.5, 1)))
    stored(enrolled, HALL, ScreenMemory((left,)))
    assert enrolled.json("replay", video)[0]["seen"] == ["Ben"]
    assert stored(enrolled, HALL) == ScreenMemory((left,))

    elsewhere = tuple((0.55 + n % 7 / 16, 0.1 + n // 7 / 8, 47 * n % 180) for n in range(49))
    stored(enrolled, HALL, ScreenMemory((left,), elsewhere))
    assert enrolled.json("replay", video)[0]["seen"] == ["Ada", "Ben"]
    assert stored(enrolled, HALL) == ScreenMemory((left,), elsewhere)
