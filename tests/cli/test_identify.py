import shutil
import sys
from subprocess import PIPE

import cv2
import numpy as np

from tests.support import samples


def people(found):
    return [entry["person"] for entry in found]


def test_members_are_named_and_visitors_are_not(enrolled):
    files = [
        make(n)
        for n in ("Ada", "Eli")
        for make in (samples.photo, samples.recording, samples.video)
    ]
    found = enrolled.json("identify", *files)
    assert [line["file"] for line in found] == list(map(str, files))
    assert people(found) == ["Ada"] * 3 + [None] * 3
    (face,), voices = found[2]["faces"], found[2]["voices"]
    assert face["person"] == "Ada"
    assert len(face["box"]) == 4
    assert set(people(voices)) == {"Ada"}
    assert 0 <= voices[0]["start"] < voices[0]["end"]


def test_one_person_with_one_photo_is_told_from_visitors(kinfolk):
    kinfolk("enroll", "Ada", samples.enrollment("Ada") / "photo-1.jpg")
    found = kinfolk.json("identify", *map(samples.photo, ("Ada", "Ben", "Eli", "Finn")))
    assert people(found) == ["Ada", None, None, None]


def test_every_face_of_a_group_is_named_and_no_name_twice(enrolled, tmp_path):
    group = np.hstack([samples.picture(*who) for who in (["Ada"], ["Eli"], ["Ben"], ["Ada", 1])])
    cv2.imwrite(str(path := tmp_path / "group.png"), group)
    (found,) = enrolled.json("identify", path)
    assert sorted(people(found["faces"]), key=str) == ["Ada", "Ben", None, None]


def test_a_television_does_not_get_the_viewers_name(enrolled):
    (found,) = enrolled.json("identify", samples.video("Ada", voice="Eli", talking=False))
    assert (found["person"], set(people(found["voices"]))) == ("Ada", {None})


def test_a_bad_file_is_named_and_clutter_is_not(enrolled, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    shutil.copy(samples.photo("Ben"), folder / "b.JPG")
    for name in ("a\x1b[2J.jpg", ".DS_Store", "Thumbs.db"):
        (folder / name).write_text("not a picture")
    result = enrolled("identify", folder, tmp_path / "missing.wav", "--json", status=1)
    bad, good, missing = result.lines
    assert bad["file"] in bad["error"]
    assert "\x1b" not in result.err
    assert good["person"] == "Ben"
    assert "No such file" in missing["error"]


def test_identifying_changes_nothing_and_always_answers_alike(enrolled):
    before, video = enrolled.home.store_file.read_bytes(), samples.video("Ben")
    first, second = enrolled.json("identify", video, video)
    assert first == second
    assert enrolled.home.store_file.read_bytes() == before


def test_an_impossible_path_spares_the_rest_and_a_url_is_not_repeated(enrolled):
    bad, good = enrolled.json("identify", "x" * 300, samples.photo("Ben"), status=1)
    assert "too long" in bad["error"]
    assert good["person"] == "Ben"
    assert "hunter2" not in str(enrolled("identify", "rtsp://me:hunter2@127.0.0.1/", status=1))


def test_a_photo_is_named_without_what_only_recordings_and_fitting_need(enrolled):
    enrolled("identify", photo := samples.photo("Ada"))
    enrolled.command = [sys.executable, "-X", "importtime", "-m", "kinfolk"]
    out, err = enrolled.spawn("identify", photo, stdout=PIPE, stderr=PIPE).communicate()
    assert ": Ada (" in out
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"av", "sklearn", "scipy", "aiohttp", "kinfolk.pipeline.pipeline"}


def test_an_empty_path_is_called_so(kinfolk):
    for words in ("enroll", "Ada"), ("identify",), ("index",), ("replay",):
        assert "A path is empty" in kinfolk(*words, "", status=1).err
