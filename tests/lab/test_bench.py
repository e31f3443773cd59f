"""The benchmark's instruments. What they read on this machine is not judged."""

import itertools
import math
import shutil
import subprocess
import sys
from contextlib import closing

import av
import numpy as np
import pytest

from kinfolk.lab.bench import usage
from kinfolk.lab.bench.ageing import backdate
from kinfolk.lab.bench.figures import Figure, table_of
from kinfolk.lab.bench.footage import Footage, View
from kinfolk.lab.bench.naming import Named, waits_s
from kinfolk.lab.bench.programme import FRAMES_PER_S, Codec, Shot, record
from kinfolk.lab.bench.rtsp import is_key_frame
from kinfolk.lab.bench.stage import Stage
from kinfolk.lab.tables import find_table
from kinfolk.store.history import UNDO_DAYS, Action, Step
from kinfolk.store.store import Store
from kinfolk.store.tallies import Tally
from kinfolk.words import Modality
from tests.support import samples

_HOLDER = "import sys; held = b'x' * 200_000_000; print(flush=True); sys.stdin.read()"


def test_a_table_says_which_goals_are_met_and_has_no_empty_column():
    figures = Figure("a", 1, "s", "old", 4, 0.25), Figure("b", 1.1, "s", "old", 4, 0.25)
    assert [row[-2:] for row in table_of("t", figures).rows] == [
        ["0.25", "0.25: met"],
        ["0.28", "0.25: missed"],
    ]
    assert table_of("t", [Figure("a", 281, "MB", max_value=280)]).rows == [
        ["a", "281 MB", "280 MB: missed"]
    ]


def test_memory_includes_that_of_children():
    command = "sh", "-c", '"$0" -c "$1"; true', sys.executable, _HOLDER
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert usage.together_mb([parent.pid]) < 20
        assert 200 < usage.together_mb(usage.family(parent.pid)) < 250


@pytest.mark.slow
@pytest.mark.parametrize("codec", list(Codec))
def test_the_stages_camera_shows_its_programme(codec):
    levels = range(40, 220, 30)
    moments = record((Shot(np.full((240, 320, 3), level, np.uint8)) for level in levels), codec)
    options = {"rtsp_transport": "tcp"}
    with closing(Stage(moments, codec)) as stage, av.open(stage.url, options=options) as stream:
        frames = itertools.islice(stream.decode(video=0), len(levels))
        shown = sorted(frame.to_ndarray(format="bgr24").mean() for frame in frames)
    assert shown == pytest.approx(levels, abs=5)


@pytest.mark.slow
def test_a_still_scene_does_not_repeat_for_as_long_as_was_asked(tmp_path):
    footage = Footage([], None, tmp_path, networks=None)
    for codec, seconds in itertools.product((Codec.MJPEG, Codec.H264), (5, 9)):
        moments = footage.still(View.WALL, (160, 120), codec, seconds)
        assert len(moments) >= seconds * FRAMES_PER_S
        assert codec is Codec.MJPEG or is_key_frame(moments[0].packet, codec)
        assert codec is Codec.H264 or len({m.packet for m in moments}) == len(moments)


def test_only_the_right_name_in_time_ends_a_wait():
    cues = [(0, "face"), (1, "silence"), (10, "face"), (20, "face"), (30, "face")]
    named = [
        Named(0.1, "Spoke", "Ada"),
        Named(0.5, "Arrived", "Ada"),
        Named(10.2, "Arrived", "Ben"),
        Named(10.4, "Arrived", "Ada"),
        Named(29, "Arrived", "Ada"),
    ]
    assert waits_s(cues, named, "face", "Ada") == [0.5, math.inf, math.inf, math.inf]


@pytest.mark.slow
def test_a_daemon_that_names_nobody_gives_no_figures(kinfolk, tmp_path):
    """Ada is enrolled from the first half of her folder, and the scene shows the second."""
    for folder, names in (("Ada", ("Ada", "Ben")), ("Ben", ("Ben", "Ben"))):
        (tmp_path / "people" / folder).mkdir(parents=True)
        for take, name in enumerate(names):
            shutil.copy(samples.video(name, take), tmp_path / "people" / folder / f"{take}.mkv")
    words = "--only", "mjpeg", "--matching", "studio talk, 480p", "--seconds", "1"
    result = kinfolk("lab", "bench", tmp_path / "people", *words, status=None)
    assert result.status
    assert "did not name the face of Person 1" in result.err
    assert "CPU" not in result.out


@pytest.mark.slow
def test_nothing_of_the_people_outlasts_a_run(kinfolk):
    kinfolk.home.cache_folder.unlink()  # Other tests share the one that it links to.
    kinfolk("lab", "bench-index", samples.video("Ada"), "--minutes", "0.1")
    left = {path.name for path in kinfolk.home.cache_folder.iterdir()}
    assert left <= {"bench", "networks"}
    assert not list((kinfolk.home.cache_folder / "bench").iterdir())


def test_a_backdated_store_expires_as_an_old_one_would(tmp_path):
    store, tally = Store(tmp_path / "household.db"), Tally()
    with closing(store.database):
        tally.untaught["reason"] = 1
        store.history.record([Step(Action.LEARNED, store.people.add("Ada"), Modality.FACE)])
        for _ in range(UNDO_DAYS + 2):
            store.tallies.add(tally)
            backdate(store, 1)
        assert not store.history.changes()[0].can_undo
        assert store.tallies.untaught(7) == {"reason": 7}


@pytest.mark.slow
def test_a_folder_of_people_is_enough_and_a_part_writes_its_table(kinfolk, tmp_path):
    for name, take in itertools.product(("Ada", "Ben"), range(2)):
        (folder := tmp_path / "people" / name).mkdir(parents=True, exist_ok=True)
        shutil.copy(samples.video(name, take), folder)
    (page := tmp_path / "page.md").write_text("<!-- table: bench-rooms -->\n<!-- end -->\n")
    words = "--only", "rooms", "--seconds", "1", "--docs", tmp_path, "--keep", tmp_path / "kept"
    figures = kinfolk.json("lab", "bench", tmp_path / "people", *words)
    assert figures[-1]["value"] > figures[-1]["other_value"] > 0
    table = find_table("bench-rooms", page.read_text())[1]
    assert all(figure["measure"] in table for figure in figures)
    assert list((tmp_path / "kept").glob("STUDIO*"))
