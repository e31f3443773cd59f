"""Faces that are not upright: in photos, in videos, and in a store that was filled before."""

import cv2
import numpy as np
import pytest

from tests.support import samples
from tests.support.scenes import read_scene, side_by_side
from tests.support.turning import turned, turned_photo


def named(kinfolk, *files):
    return [line["person"] for line in kinfolk.json("identify", *files)]


@pytest.mark.parametrize("degrees", [45, 180])
def test_turned_photos_enroll_their_person_and_nobody_turned_alike(kinfolk, tmp_path, degrees):
    photos = sorted(samples.enrollment("Ada").glob("*.jpg"))
    kinfolk("enroll", "Ada", *(turned_photo(photo, degrees, tmp_path) for photo in photos))
    others = [samples.photo(name) for name in ("Ben", "Cleo", *samples.STRANGERS)]
    assert set(named(kinfolk, *(turned_photo(p, degrees, tmp_path) for p in others))) == {None}
    photo = samples.photo("Ada")
    probes = [turned_photo(photo, angle, tmp_path) for angle in (0, 30, 90, 215, degrees)]
    assert set(named(kinfolk, *probes)) == {"Ada"}


def test_a_small_face_in_a_large_photo_on_its_side_is_found_where_it_is(enrolled, tmp_path):
    photo = np.full((1500, 2000, 3), 120, np.uint8)
    photo[200:290, 300:420] = cv2.resize(samples.picture("Ada"), (120, 90))
    cv2.imwrite(str(tmp_path / "side.png"), cv2.rotate(photo, cv2.ROTATE_90_CLOCKWISE))
    ((face,),) = (line["faces"] for line in enrolled.json("identify", tmp_path / "side.png"))
    x, y, width, height = face["box"]
    assert face["person"] == "Ada"
    assert (x + width / 2, y + height / 2) == pytest.approx((1255, 360), abs=15)


def test_a_video_on_its_side_enrolls_the_face_and_the_voice(kinfolk, tmp_path):
    scene = read_scene(samples.video("Ada")).map_frames(lambda frame: turned(frame, 90))
    kinfolk("enroll", "Ada", scene.write(tmp_path / "side.mkv"))
    assert named(kinfolk, samples.photo("Ada", 1), samples.photo("Ben")) == ["Ada", None]
    assert kinfolk.json("people")[0]["voices"]


def test_a_face_that_tilts_until_it_lies_down_is_one_person_throughout(enrolled, tmp_path):
    scene = read_scene(samples.video("Ada", talking=False)).lasting(4)
    angles = iter(np.linspace(-20, 110, len(scene.frames)).clip(0, 90))
    tilting = scene.map_frames(lambda frame: turned(frame, next(angles), whole=False))
    stretches = enrolled.json("index", tilting.write(tmp_path / "tilting.mkv"))
    assert [stretch["person"] for stretch in stretches] == ["Ada"]
    assert stretches[0]["end"] - stretches[0]["start"] > 3.5


def test_rotate_turns_the_picture_to_which_regions_refer(enrolled, tmp_path):
    ada, ben = (
        read_scene(samples.video(name, talking=False)).lasting(2) for name in ("Ada", "Ben")
    )
    film = side_by_side(ada, ben).map_frames(lambda frame: turned(frame, -90))
    enrolled.configure('[[rooms]]\nname = "hall"\nrotate = 90\nignore = [[0.5, 0, 0.5, 1]]\n')
    assert enrolled.json("replay", film.write(tmp_path / "side.mkv"))[0]["seen"] == ["Ada"]


@pytest.mark.parametrize("second", ["mirror", "collage"])
def test_one_person_twice_in_a_photo_is_named(enrolled, tmp_path, second):
    files = []
    for take in range(4):
        picture = samples.picture("Ada", take)
        other = picture[:, ::-1] if second == "mirror" else samples.picture("Ada", take + 1)
        files.append(tmp_path / f"{take}.png")
        cv2.imwrite(str(files[-1]), np.hstack([picture, other]))
    assert named(enrolled, *files) == ["Ada"] * 4


def test_real_people_twice_in_a_photo_are_named(kinfolk, data):
    kinfolk("enroll", "Kim", *sorted((data / "lfw/members/p002").iterdir())[:5])
    assert set(named(kinfolk, data / "cases/twice")) == {"Kim"}
