import shutil
import tracemalloc
from collections import deque
from pathlib import Path

import numpy as np
import pytest

from kinfolk.lab.scenarios.composition import compose
from kinfolk.lab.scenarios.scenario import read_scenario
from kinfolk.sensing.events import Frame, Sound
from tests.support import samples
from tests.support.scenes import Scene

SHIPPED = sorted((Path(__file__).parents[3] / "scenarios").rglob("*.toml"))
HEAD = 'labelled_by = "construction"\nstrangers = ["Guest"]\n[members]\nAda = { files = "ada/*" }\n'
SCENES = """
[[scenes]]
name = "a visit"
seconds = 16
clips = [
    { file = "ada.mkv", part = [0, 4], place = [0, 0.2, 0.5, 0.5], shows = "Ada", speaker = "Ada" },
    { file = "guest.mkv", part = [0, 4], from_s = 4.5, place = [0.5, 0.2, 0.5, 0.5], shows = "Guest", speaker = "Guest" },
    { file = "ada.wav", part = [0, 3], from_s = 11, speaker = "Ada", command = true },
]
present = [{ who = "Ada", from_s = 11, place = [0, 0, 0.1, 0.1] }]

[[scenes]]
name = "mislabelled"
recordings = "ada.mkv"
present = [{ who = "Guest" }]
speech = [{ who = "Guest" }]
"""  # noqa: E501


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    shutil.copytree(samples.enrollment("Ada"), folder / "ada")
    shutil.copy(samples.video("Ada"), folder / "ada.mkv")
    shutil.copy(samples.video(samples.STRANGERS[0]), folder / "guest.mkv")
    shutil.copy(samples.recording("Ada", 1), folder / "ada.wav")
    return folder


def written(tmp_path, text, encoding="utf-8-sig"):
    (path := tmp_path / "home.toml").write_text(text, encoding, newline="\r\n")
    return path


def clips(*clips, seconds=4):
    return f'[[scenes]]\nname = "s"\nseconds = {seconds}\nclips = [{", ".join(clips)}]\n'


@pytest.fixture
def lab(kinfolk):
    """It has the shared models, and a cache of outputs that is its own."""
    shared = (own := kinfolk.home.cache_folder).resolve()
    own.unlink()
    own.mkdir()
    (own / "networks").symlink_to(shared / "networks")
    return kinfolk


def test_scenes_are_scored_alike_with_no_cache_a_cold_one_and_a_warm_one(lab, folder, tmp_path):
    words = "lab", "scenarios", folder, written(tmp_path, HEAD + SCENES)
    words += "--set", "presence.leave_after_s=2"
    [result] = lab.json(*words, "--no-cache")
    assert lab.json(*words) == lab.json(*words) == [result]
    assert result["with_face"] == result["with_voice"] == ["Ada"]
    visit, mislabelled = result["scenes"]
    assert (visit["footage"], mislabelled["footage"]) == ("constructed", "real")
    assert visit["member_right_s"] > 4
    assert visit["visitor_right_s"] > 1
    assert visit["wrong_name_s"] == visit["false_arrivals"] == 0
    assert (visit["turns"], visit["turns_right"]) == (2, 2)
    assert (visit["stranger_turns"], visit["stranger_turns_named"]) == (1, 0)
    assert mislabelled["wrong_name_s"] > 3
    assert mislabelled["false_arrivals"] == mislabelled["stranger_turns_named"] == 1


@pytest.mark.slow
def test_lessons_are_counted_and_checked_against_the_labels(data, kinfolk, tmp_path):
    """A voice is learned in the rain, from a member whom the labels call a guest."""
    scenario = HEAD.replace("ada/*", "deepfaketimit/mdab0/session1-*")
    rain = '{ file = "noise/rain/1-17367-A.opus", to_s = 6, gain_db = -14 }'
    for file in sorted(data.glob("deepfaketimit/mdab0/session[23]*")):
        room = 'impulse_response = "rooms/IR1_16.wav"'
        clip = f'{{ file = "{file.relative_to(data)}", shows = "Ada", speaker = "Guest", {room} }}'
        scenario += clips(rain, clip, seconds=6)
    words = "lab", "scenarios", data, written(tmp_path, scenario)
    [scores] = kinfolk.json(*words)[0]["scenes"]
    assert scores["lessons_wrong"] == scores["voice_lessons"] > 0
    assert kinfolk.json(*words, "--no-learning")[0]["scenes"][0]["voice_lessons"] == 0


def test_the_tables_say_what_is_constructed_and_go_into_the_docs(kinfolk, folder, tmp_path):
    (page := tmp_path / "page.md").write_text("<!-- table: scenarios-speakers -->\n<!-- end -->")
    scenario = 'labelled_by = "me"\nstrangers = ["Guest"]\n'
    scenario += clips('{ file = "ada.wav", speaker = "Guest" }')
    out = kinfolk("lab", "scenarios", folder, written(tmp_path, scenario), "--docs", tmp_path).out
    assert "home: s  constructed" in out
    assert "| home: s | constructed | - | 0 | 0 | - | - | 0.00% (0/1) | 0 |" in page.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[scenes]", "not valid TOML"),
        (clips('{ file = "nothing.mp4" }'), "scenes[1].clips[1].file: there is no file"),
        (clips('{ file = "ada.mkv", shows = "ada" }'), "'ada' is in neither members nor strangers"),
        (clips('{ file = "ada.mkv", form_s = 1 }'), "form_s: there is no such key"),
        (clips('{ file = "ada.mkv", from_s = 2, to_s = 1 }'), "to_s must be later than from_s"),
        (clips('{ file = "ada.mkv", from_s = 5 }'), "give seconds"),
        (clips('{ file = "ada.mkv", part = [0, 99] }'), "part must be [from, to] within"),
        (clips('{ file = "ada.mkv", place = [0, 0, 320, 240] }'), "fractions of the picture"),
        (clips('{ file = "ada.mkv", command = true }'), "a command needs a speaker"),
        (clips('{ file = "ada/photo-1.jpg", speaker = "Ada" }'), "no sound"),
        (clips('{ file = "ada.wav", shows = "Ada" }'), "no picture"),
        ('[[scenes]]\nname = "s"', "give either recordings or clips"),
        ('[[scenes]]\nrecordings = "*.mkv"', "scenes[1].name: this is missing"),
        ('[[scenes]]\nname = "s"\nrecordings = "*.avi"', "there is no file"),
        ('[[scenes]]\nname = "s"\nrecordings = "/clips/*"', "inside the data folder"),
        ('[[scenes]]\nname = "s"\nrecordings = "ada/*"', "is enrolled"),
        ('[[scenes]]\nname = "s"\nrecordings = "*.mkv"\nseconds = 3', "only for a scene of clips"),
        ('[scenes]\nname = "s"', "must be a list"),
        (clips('{ use = "ada" }'), "there is no preset 'ada'"),
        ('[presets]\na = { use = "a" }\n' + clips('{ use = "a" }'), "uses itself"),
        (clips('{ file = "ada.mkv", still = 99 }'), "not within the file"),
        (clips('{ file = "ada.mkv", path = [[2, 0, 0], [1, 1, 0]] }'), "in order of time"),
        (clips('{ file = "ada.mkv", programme = "*.mkv" }'), "neither file nor moves_to"),
    ],
)
def test_a_mistake_is_named(kinfolk, folder, tmp_path, text, cause):
    assert (
        cause in kinfolk("lab", "scenarios", folder, written(tmp_path, HEAD + text), status=1).err
    )


def test_bad_arguments_are_named(kinfolk, folder, tmp_path):
    def error(*words):
        return kinfolk("lab", "scenarios", *words, status=1).err

    path = written(tmp_path, HEAD + SCENES, "utf-16")
    assert "scenarios/bodies-held-out.toml: members.Cleo.files: there is no file" in error(folder)
    assert "not UTF-8" in error(folder, path)
    assert "No such file" in error(folder, tmp_path / "nothing.toml")
    assert "not a folder" in error(path, path)
    assert "presence.leave_after_s" in error(folder, path, "--set", "leave_after_s=3")
    assert "valid number" in error(folder, path, "--set", "presence.leave_after_s=soon")


def test_clips_lie_at_their_places_and_times_and_repeat(tmp_path):
    frames = [np.full((48, 64, 3), 10 * n, np.uint8) for n in range(25)]
    Scene(frames, np.sin(np.arange(16_000, dtype=np.float32)) / 2).write(tmp_path / "ramp.mkv", 0)
    clip = """{ file = "ramp.mkv", part = [0.2, 0.6], from_s = 1, to_s = 3, gain_db = -6,
        place = [0, 0, 0.5, 1], moves_to = [0.5, 0, 0.5, 1] }""".replace("\n", "")
    path = written(tmp_path, 'labelled_by = "me"\n' + clips(clip))
    events = list(compose(read_scenario(path, tmp_path).scenes[0], 0))
    rows = [e.pixels.grey()[0, [40, 320, 600]].tolist() for e in events if isinstance(e, Frame)]
    assert rows[24] == rows[75] == [110, 110, 110]
    assert rows[26] == pytest.approx([60, 60, 110], abs=2)
    assert rows[74] == pytest.approx([110, 140, 140], abs=2)
    levels = [e.audio.std() for e in events if isinstance(e, Sound)]
    assert levels[25:75] == pytest.approx([0.025] * 50, rel=0.05)
    assert max(levels[:25] + levels[75:]) < 0.002


def test_a_long_scene_is_streamed(folder, tmp_path):
    text = HEAD + clips('{ file = "ada.mkv", to_s = 40 }', seconds=40) + "frames_per_s = 5"
    scene = read_scenario(written(tmp_path, text), folder).scenes[0]
    tracemalloc.start()
    [last] = deque(compose(scene, 0), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last.at_s > 39
    assert peak < 10 * 640 * 480 * 3


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_shipped_scenarios_load(data, path):
    assert read_scenario(path, data).scenes
