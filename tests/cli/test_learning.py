import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from kinfolk.arbiter.vectors import unit
from kinfolk.household.household import Household
from kinfolk.household.lessons import learn
from kinfolk.settings import Settings
from kinfolk.store.store import Store
from kinfolk.values import Lesson
from tests.support import samples, screens
from tests.support.command import Kinfolk
from tests.support.reviewing import face_of, voice_of
from tests.support.scenes import FPS, read_scene


@pytest.fixture(scope="module")
def _taught_store(tmp_path_factory):
    """Ada is enrolled by her face alone, and then talks in front of the camera."""
    kinfolk = Kinfolk(tmp_path_factory.mktemp("taught") / "home")
    kinfolk("enroll", "Ada", *samples.enrollment("Ada").glob("*.jpg"))
    kinfolk("enroll", "Ben", samples.enrollment("Ben"))
    television = samples.video("Ada", voice="Eli", talking=False)
    kinfolk("replay", television, *(samples.video("Ada", take) for take in range(5)))
    return kinfolk.home.store_file


@pytest.fixture
def taught(kinfolk, _taught_store):
    shutil.copy(_taught_store, kinfolk.home.store_file)
    return kinfolk


def learned(kinfolk):
    return [sample for sample in kinfolk.json("samples") if sample["origin"] == "learned"]


def speaker(kinfolk, name):
    return kinfolk.json("identify", samples.recording(name, 6))[0]["person"]


def test_a_face_teaches_its_voice_and_not_the_televisions(taught):
    assert {(s["person"], s["modality"], s["taught_by"]) for s in learned(taught)} == {
        ("Ada", "voice", "face")
    }
    assert not any("Eli" in sample["source"] for sample in learned(taught))
    assert (speaker(taught, "Ada"), speaker(taught, "Eli")) == ("Ada", None)


def test_history_tells_what_was_learned_and_counts_what_was_not(taught):
    told = taught("history").out
    assert f"Learned voice sample {learned(taught)[0]['id']} of Ada" in told
    assert "taught by the face" in told
    assert sum(line.get("count", 0) for line in taught.json("history")) >= 1
    assert "Learned" not in taught("history", "Ben").out


def test_undo_takes_back_the_lesson_and_never_the_enrollment(taught):
    enrolled = [sample for sample in taught.json("samples") if sample["origin"] == "enrolled"]
    taught("undo")
    assert taught.json("samples") == enrolled
    assert speaker(taught, "Ada") is None
    assert "(undone)" in taught("history").out
    taught("undo", status=1)


def test_undo_to_a_date_takes_back_all_since_and_nothing_before(taught):
    before = learned(taught)
    with closing(sqlite3.connect(taught.home.store_file)) as db, db:
        db.execute("UPDATE changes SET at = at - 3 * 86400")
    taught("confirm", before[0]["id"])
    taught("confirm", before[0]["id"], "--as", "Ben")
    assert taught.json("samples", "Ben")[-1]["origin"] == "confirmed"
    assert (
        len(taught.json("undo", "--to", time.strftime("%F", time.localtime(time.time() - 60)))) == 2
    )
    assert learned(taught) == before


def test_a_rejected_sample_goes_and_its_like_is_no_longer_named(enrolled):
    enrolled("enroll", "Eli", samples.photo("Eli"))
    wrong = enrolled.json("samples", "Eli")[0]["id"]
    for take in (1, 2, 3):
        enrolled("enroll", "Eli", samples.photo("Eli", take))
    for sample in enrolled.json("samples", "Eli"):
        enrolled("confirm", sample["id"], "--as", "Ben")
    photos = samples.photo("Eli"), samples.photo("Ben")
    assert enrolled.json("identify", photos[0])[0]["person"] == "Ben"
    enrolled("reject", wrong)
    assert wrong not in [sample["id"] for sample in enrolled.json("samples")]
    assert [line["person"] for line in enrolled.json("identify", *photos)] == [None, "Ben"]


def test_learning_can_be_switched_off(taught):
    taught("undo")
    taught.configure("[learning]\nenabled = false\n")
    assert "switched off" in taught("replay", *(samples.video("Ada", n) for n in range(5))).out
    assert learned(taught) == []


def test_a_new_model_embeds_the_stored_samples_again(taught):
    with closing(sqlite3.connect(taught.home.store_file)) as db, db:
        db.execute("UPDATE embeddings SET model = 'an earlier model', vectors = zeroblob(4)")
    result = taught("identify", samples.photo("Ben"), samples.recording("Ada", 6), "--json")
    assert "Embedding the stored samples again" in result.err
    assert [line["person"] for line in result.lines] == ["Ben", "Ada"]
    assert "Embedding" not in taught("identify", samples.photo("Ben")).err


@pytest.mark.parametrize("take", [face_of, voice_of])
def test_a_modality_that_taught_itself_says_so_and_is_undone(enrolled, networks, take):
    capture, before = take("Ada", 0, networks), enrolled.json("samples")
    changed = unit(capture.embedding + np.roll(capture.embedding, 1))
    capture = replace(capture, embedding=changed)
    store = Store(enrolled.home.store_file)
    with closing(store.database):
        household = Household(store, Settings(), lambda: networks)
        lesson = Lesson(household.require("Ada"), capture, "hall", 0.99, 0.5, capture.modality)
        [event], _ = learn(household, [lesson], {})
    assert event.taught_by == learned(enrolled)[0]["taught_by"] == capture.modality
    told = enrolled("history").out
    assert f"taught by the {capture.modality} itself" in told
    assert "lips" not in told
    enrolled("undo")
    assert enrolled.json("samples") == before


def home_video(then_cuts):
    """A television that shows Ada ever more grainily. Until it cuts, it might be a hatch."""
    ada = read_scene(samples.video("Ada", 0, talking=False)).lasting(22)
    corners, rng = ((0.2, 0.15), (0.85, 0.15), (0.85, 0.8), (0.2, 0.8)), np.random.default_rng(0)

    def shown(at_s):
        if (number := round(at_s * FPS)) >= len(ada.frames):
            return screens.television(screens.programme(at_s), corners)
        face = cv2.cvtColor(ada.frames[number], cv2.COLOR_BGR2GRAY)
        grain = cv2.resize(
            rng.normal(0, min(4 * at_s, 18 + at_s / 2), (120, 160)), face.shape[::-1]
        )
        return screens.television(cv2.resize(face + grain, (160, 120)), corners)

    return screens.as_scene(shown, 30 if then_cuts else 21.5)


@pytest.mark.slow
@pytest.mark.parametrize("then_cuts", [False, True])
def test_a_face_teaches_itself_unless_it_proves_to_be_on_a_screen(enrolled, tmp_path, then_cuts):
    home_video(then_cuts).write(tmp_path / "video.mkv")
    enrolled("replay", tmp_path / "video.mkv")
    taught = {(s["person"], s["modality"], s["taught_by"]) for s in learned(enrolled)}
    assert taught == (set() if then_cuts else {("Ada", "face", "face")})
