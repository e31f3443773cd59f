from contextlib import closing

import pytest

from kinfolk.clock import now_s
from kinfolk.household.zones import MAX_DRAWN
from kinfolk.store.store import Store
from tests.support import samples
from tests.support.reviewing import running
from tests.support.scenes import read_scene, side_by_side

LEFT_HALF = [0, 0, 0.5, 1]


@pytest.fixture(scope="module")
def ada_beside_ben():
    clips = (read_scene(samples.video(name)) for name in ("Ada", "Ben"))
    return side_by_side(*clips).silent().lasting(4)


def test_drawn_regions_are_listed_beside_those_of_the_settings(kinfolk):
    kinfolk.configure(
        '[[rooms]]\nname = "Hall"\nignore = [[0, 0, 0.1, 0.1]]\n[[rooms]]\nname = "Den"'
    )
    kinfolk("ignore", "--add", "0.2, 0.2, 0.3, 0.3")
    kinfolk("ignore", "--add", "0.5,0.5,0.1,0.1", "--room", "den")
    listed = [(entry["room"], entry["number"]) for entry in kinfolk.json("ignore")]
    assert listed == [("Hall", None), ("Hall", 1), ("Den", 1)]
    assert [entry["number"] for entry in kinfolk.json("ignore", "--remove", 1)] == [None, 1]
    assert "no drawn region 1" in kinfolk("ignore", "--remove", 1, status=1).err


def test_a_stored_region_that_runs_off_the_picture_loads_and_can_be_brought_back(kinfolk):
    store = Store(kinfolk.home.store_file)
    with closing(store.database):
        store.remember("regions hall", [[0, 0, 0.1, 0.1], [0.7, 0.9, 0.5, 0.5]])
    kinfolk.configure('[[rooms]]\nname = "Hall"')
    _, second = kinfolk.json("ignore")
    assert second["region"] == [0.7, 0.9, 0.3, 0.1]
    assert kinfolk.json("ignore", "--remove", 1) == [second | {"number": 1}]
    advice = kinfolk("ignore", "--remove", 1).err
    assert kinfolk.json("ignore", *advice.split()[-2:]) == [second | {"number": 1}]


@pytest.mark.parametrize("typed", ["1,2", "10,10,200,200", "a,b,c,d", "nan,0,1,1", ""])
def test_a_region_that_is_not_four_fractions_is_a_wrong_call(kinfolk, typed):
    assert "four fractions" in kinfolk("ignore", "--add", typed, status=2).err


def test_empty_regions_and_too_many_are_refused(kinfolk):
    assert "cover some" in kinfolk("ignore", "--add", "0.5,0.5,0,0.1", status=1).err
    for step in range(MAX_DRAWN):
        kinfolk("ignore", "--add", f"{step / 100},0,0.1,0.1")
    assert "at most" in kinfolk("ignore", "--add", "0,0,1,1", status=1).err


def test_a_region_that_runs_off_the_picture_is_refused_in_a_sentence(kinfolk):
    said = kinfolk("ignore", "--add", "0.8,0.1,0.5,0.2", status=1).err
    assert said.startswith("kinfolk: The region runs off the picture.")
    assert kinfolk.json("ignore") == []


def test_replay_ignores_a_drawn_region_at_any_size(enrolled, ada_beside_ben, tmp_path):
    video = ada_beside_ben.sized(640, 240).write(tmp_path / "both.mkv")
    assert enrolled.json("replay", video)[0]["seen"] == ["Ada", "Ben"]
    enrolled("ignore", "--add", ",".join(map(str, LEFT_HALF)))
    assert enrolled.json("replay", video)[0]["seen"] == ["Ben"]


def test_a_running_daemon_ignores_a_region_at_once(enrolled, networks, ada_beside_ben):
    def seen():
        return home.call("cameras.preview")["faces"]

    def play_and_ignore():
        room = home.runner.rooms["Kitchen"]
        for event in ada_beside_ben.events(now_s()):
            room.step(event)
        assert {face["person"] for face in seen()} == {"Ada", "Ben"}
        home.call("cameras.ignore", {"region": LEFT_HALF})
        for event in ada_beside_ben.after(1).events(room.pipeline.perception.latest.at_s + 0.04):
            room.step(event)
        return seen()

    with running(networks, enrolled.home.store_file) as home:
        (face,) = home.runner.thread.submit(play_and_ignore).result()
    assert face["person"] == "Ben"
    assert 0.5 < face["box"][0] < face["box"][0] + face["box"][2] < 1
