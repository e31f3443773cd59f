"""What the first release stored still opens, and is mended where it was wrong."""

import hashlib
import json
import sqlite3
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from kinfolk.store.schema import APPLICATION_ID, MIGRATIONS
from kinfolk.values import Crop
from tests.support import samples
from tests.support.turning import turned

SECRET = "aB3dE5gH7jK9mN1p"


def released_crop(picture, networks, degrees=0):
    """As format 1 took a face: with upright landmarks, however it was turned."""
    face = networks.face_detector.detect(cv2.resize(picture, None, fx=0.6, fy=0.6))[0]
    box, side = face.box, round(1.7 * face.box.area**0.5 / 0.6)
    middle = np.array([box.x + box.width / 2, box.y + box.height / 2]) / 0.6
    pixels = cv2.getRectSubPix(picture, (side, side), middle.tolist())
    return Crop(
        turned(pixels, degrees, whole=False),
        (face.landmarks / 0.6 - middle + side / 2).astype(np.float32),
    )


def write_format_1(path, faces, networks, source="a.jpg", rejected=(), degrees=0):
    with closing(sqlite3.connect(path)) as db, db:
        for statement in MIGRATIONS[0]:
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute("PRAGMA user_version = 1")
        db.execute("INSERT INTO people VALUES ('ada', 'Ada', 'ada')")
        for id, picture in enumerate(faces, 1):
            crop = released_crop(picture, networks, degrees)
            png, landmarks = (
                cv2.imencode(".png", crop.pixels)[1].tobytes(),
                crop.landmarks.tobytes(),
            )
            db.execute(
                """INSERT INTO samples
                VALUES (?, 'ada', 'face', 'enrolled', ?, NULL, ?, NULL, 0, ?, ?)""",
                (id, source, time.time(), landmarks, png),
            )
            vector = networks.face_embedder.embed(crop).tobytes()
            db.execute("INSERT INTO embeddings VALUES (?, 'sface-1', 1, ?)", (id, vector))
        for picture in rejected:
            vector = networks.face_embedder.embed(released_crop(picture, networks)).tobytes()
            db.execute(
                "INSERT INTO rejections VALUES (NULL, 'ada', 'face', 'sface-1', ?)", (vector,)
            )


def named(kinfolk, *files):
    return [line["person"] for line in kinfolk.json("identify", *files)]


@pytest.mark.parametrize("as_backup", [True, False])
def test_a_format_1_household_of_the_demos_people_opens_whole(
    kinfolk, networks, tmp_path, as_backup
):
    old = tmp_path / "old.db" if as_backup else kinfolk.home.store_file
    write_format_1(old, [samples.picture("Ada", take) for take in range(4)], networks)
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("INSERT INTO people VALUES ('ben', 'Ben', 'ben')")
        for take in range(3):
            db.execute(
                """INSERT INTO samples
                VALUES (NULL, 'ben', 'voice', 'enrolled', 'b.wav', NULL, ?, NULL, 4, NULL, ?)""",
                (time.time(), samples.recording("Ben", take).read_bytes()),
            )
    if as_backup:
        contents = old.read_bytes()
        old.write_bytes(contents + hashlib.sha256(contents).digest())
        kinfolk("restore", old)
    people = [(p["person"], p["faces"], p["voices"]) for p in kinfolk.json("people")]
    assert people == [("Ada", 4, 0), ("Ben", 0, 3)]
    assert named(kinfolk, samples.photo("Ada", 4), samples.recording("Ben", 4)) == ["Ada", "Ben"]


def test_faces_that_were_stored_turned_are_mended_or_set_aside(kinfolk, networks):
    faces = [samples.picture("Ada", take) for take in range(4)]
    write_format_1(kinfolk.home.store_file, [*faces, samples.picture("Ben")], networks, degrees=180)
    upright = samples.photo("Ada", 4), samples.photo("Ben", 1)
    (ada, ben) = kinfolk.json("identify", *upright)
    assert (ada["person"], ada["sure"], ben["person"]) == ("Ada", True, None)
    assert [sample["id"] for sample in kinfolk.json("samples")] == [1, 2, 3, 4]
    assert "Set aside face sample 5 of Ada" in kinfolk("history").out
    kinfolk("undo")
    assert len(kinfolk.json("samples")) == 5


def test_mended_faces_of_two_people_in_equal_numbers_give_neither_the_name(kinfolk, networks):
    faces = [samples.picture(name, take) for name in ("Ada", "Ben") for take in (0, 1)]
    write_format_1(kinfolk.home.store_file, faces, networks, degrees=60)
    assert named(kinfolk, samples.photo("Ada", 3), samples.photo("Ben", 3)) == [None, None]


def test_upright_faces_and_rejections_stay_as_they_were(kinfolk, networks):
    faces = [samples.picture("Ada", take) for take in range(4)]
    write_format_1(kinfolk.home.store_file, faces, networks, rejected=[samples.picture("Ada", 4)])

    def media():
        with closing(sqlite3.connect(kinfolk.home.store_file)) as db:
            return db.execute("SELECT media, landmarks, retired_at FROM samples").fetchall()

    before = media()
    assert named(kinfolk, samples.photo("Ada", 4), samples.photo("Ada", 0)) == [None, "Ada"]
    assert media() == before


@pytest.mark.parametrize("place", ["rtsps://192.0.2.1:7441", "http://[::1]:8080"])
def test_a_secret_in_a_stored_source_is_erased(kinfolk, networks, place):
    source = f"{place}/{SECRET}/live"
    write_format_1(kinfolk.home.store_file, [samples.picture("Ada")], networks, source)
    assert [sample["source"] for sample in kinfolk.json("samples")] == [place]
    assert SECRET.encode() not in kinfolk.home.store_file.read_bytes()


@pytest.mark.parametrize("as_backup", [True, False])
def test_the_released_household_opens_whole_and_its_rejections_apply(kinfolk, data, as_backup):
    released = data / "released/format-1"
    if as_backup:
        kinfolk("restore", released / "household.kinfolk")
    else:
        kinfolk.home.store_file.write_bytes((released / "household.kinfolk").read_bytes()[:-32])
    result = kinfolk("identify", sorted((data / "lfw/members/p003").iterdir())[-1], "--json")
    assert result.lines[0]["person"] == "Zoë O'Brien"
    for command in ("people", "samples", "ignore", "history"):
        printed = map(json.loads, (released / f"{command}.jsonl").read_text().splitlines())
        # Wording may improve, and what can be undone or is counted depends on today's date.
        stored = [
            {key: value for key, value in line.items() if key not in ("text", "can_undo")}
            for line in printed
            if line.get("action") != "untaught"
        ]
        now = [line for line in kinfolk.json(command) if line.get("action") != "untaught"]
        assert [
            {key: new[key] for key in old} for old, new in zip(stored, now, strict=True)
        ] == stored
    with closing(sqlite3.connect(kinfolk.home.store_file)) as db:
        models = db.execute("SELECT model FROM rejections").fetchall()
        assert models
        assert set(models) <= set(db.execute("SELECT model FROM embeddings").fetchall())
        assert db.execute("SELECT count(DISTINCT model) FROM embeddings").fetchone() == (2,)
