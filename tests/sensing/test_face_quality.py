import cv2
import numpy as np
import pytest

from kinfolk.files import MediaFile
from kinfolk.lab import degrade
from kinfolk.sensing.events import Frame
from kinfolk.sensing.vision.detection import find_all
from kinfolk.sensing.vision.face_quality import examine, look_at
from kinfolk.sensing.vision.geometry import centre
from kinfolk.sources.files.media import open_media
from kinfolk.words import Flaw
from tests.support import samples
from tests.support.scenes import empty_room


@pytest.fixture(scope="module")
def ada(networks):
    picture = samples.picture("Ada")
    (look,) = look_at(picture, networks)
    return picture, look


def tight(picture, box):
    return picture[int(box.y) : int(box.y + box.height), int(box.x) : int(box.x + box.width)]


@pytest.mark.parametrize("width", [64, 400, 3000])
def test_face_that_fills_the_picture_is_found(networks, ada, width):
    face = tight(ada[0], ada[1].box)
    (look,) = look_at(cv2.resize(face, (width, width * len(face) // face.shape[1])), networks)
    assert look.embedding @ ada[1].embedding > 0.75
    assert not look.flaws


def test_small_face_in_48_megapixels_is_found_where_it_is(networks, ada):
    photo = np.full((6000, 8000, 3), 120, np.uint8)
    photo[5000:5360, 3000:3480] = ada[0]
    (look,) = look_at(photo, networks)
    assert centre(look.box) == pytest.approx(np.add(centre(ada[1].box), (3000, 5000)), abs=5)
    assert look.embedding @ ada[1].embedding > 0.9


def test_group_comes_largest_first(networks, ada):
    group = np.zeros((360, 720, 3), np.uint8)
    group[:180, :240], group[:, 240:] = cv2.resize(samples.picture("Ben"), (240, 180)), ada[0]
    large, small = look_at(group, networks)
    assert large.embedding @ ada[1].embedding > 0.9 > small.embedding @ ada[1].embedding


@pytest.mark.parametrize(
    ("flaw", "spoil"),
    [
        (Flaw.DARK, lambda picture, box: picture // 8),
        (Flaw.BLURRED, lambda picture, box: cv2.GaussianBlur(picture, (0, 0), box.width / 16)),
        (Flaw.FAR, lambda p, box: cv2.resize(p, None, fx=26 / box.width, fy=26 / box.width)),
        (Flaw.CUT_OFF, lambda picture, box: picture[: int(box.y + 0.72 * box.height)]),
    ],
)
def test_spoilt_face_says_what_is_wrong(networks, ada, flaw, spoil):
    (look,) = look_at(spoil(ada[0], ada[1].box), networks)
    assert flaw in look.flaws


def test_covered_eyes_can_still_be_learned(networks, ada):
    landmarks = networks.face_detector.detect(ada[0])[0].landmarks
    (look,) = look_at(degrade.cover_eyes(ada[0], landmarks), networks)
    assert not look.flaws


def test_covered_eyes_do_not_make_an_upright_face_seem_turned(networks, data):
    angles = []
    for path in sorted((data / "ravdess").rglob("*.mkv"))[::4]:
        with open_media(MediaFile(path.name, path)) as media:
            picture = next(e for e in media.events() if isinstance(e, Frame)).pixels.bgr()
        face = find_all(picture, networks.face_detector)[0]
        if found := examine(degrade.cover_eyes(picture, face.landmarks), networks, face.box):
            angles.append(found.angle)
    assert len(angles) > 120
    assert np.count_nonzero(angles) <= 0.01 * len(angles)


def test_things_are_not_faces(networks):
    rng = np.random.default_rng(0)
    socket = np.full((200, 200, 3), 230, np.uint8)
    for place in ((75, 85), (125, 85), (100, 130)):
        cv2.circle(socket, place, 9, (20, 20, 20), -1)
    noise = rng.integers(0, 256, (300, 300, 3), np.uint8)
    for thing in (socket, noise, empty_room(1).frames[0], noise[:1, :1], noise[:1], noise * 0):
        assert not [look for look in look_at(thing, networks) if not look.flaws]


def test_ordinary_photos_have_no_flaws(networks, data):
    paths = sorted((data / "lfw" / "strangers").rglob("*.*"))[::50]
    assert sum(not look_at(cv2.imread(str(p)), networks)[0].flaws for p in paths) >= len(paths) - 1
