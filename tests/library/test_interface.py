"""Every test of `home` runs both with a daemon and without one."""

import io
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import FrozenInstanceError, asdict, fields
from datetime import timedelta

import numpy as np
import pytest
from PIL import ExifTags, Image

from kinfolk import (
    BadInputError,
    Kinfolk,
    LookalikeError,
    NotFoundError,
    Presence,
    RefusedError,
    UnavailableError,
)
from tests.support import samples
from tests.support.servers import wait_for
from tests.support.whole_home import room

slow = pytest.mark.slow


@pytest.fixture(params=["alone", pytest.param("daemon", marks=slow)])
def home(request, enrolled, models):
    with (
        enrolled.daemon() if request.param == "daemon" else nullcontext(),
        Kinfolk(enrolled.home.data_folder, models=models) as home,
    ):
        yield home


def plain(result):
    return json.loads(json.dumps(asdict(result)))


def rgb(name="Ada", take=0):
    return samples.picture(name, take)[..., ::-1]


def test_results_are_frozen_and_have_the_fields_of_the_commands(home, enrolled):
    assert list(map(plain, home.people())) == enrolled.json("people")
    found = home.identify(photo := samples.photo("Ada"))
    assert plain(found) == enrolled.json("identify", photo)[0] | {"error": None}
    assert plain(home.status()) == enrolled.json("status", status=None)[0]
    assert plain(home.pause()).items() <= enrolled.json("pause")[0].items()
    assert plain(home.resume()).items() <= enrolled.json("resume")[0].items()
    added = plain(home.enroll("Finn", samples.photo("Finn")))
    forgotten = plain(home.forget("finn"))
    [told] = enrolled.json("enroll", "Finn", samples.photo("Finn"))
    assert added == told | {"id": added["id"], "problems": []}
    assert forgotten == enrolled.json("forget", "Finn", "--yes")[0] | {"id": added["id"]}
    with pytest.raises(FrozenInstanceError):
        found.person = "Ben"


@slow
def test_every_form_of_a_picture_gives_the_same_face_and_is_left_as_it_was(home):
    pixels, image = rgb(), Image.fromarray(rgb())
    image.save(file := io.BytesIO(), "PNG")
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(turned := io.BytesIO(), "PNG", exif=exif)
    opaque = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    [face] = home.identify(file.getvalue()).faces
    for media in file, file.getbuffer(), image, Image.open(turned), pixels, pixels / 255, opaque:
        assert home.identify(media).faces == [face]
    assert (face.person, file.tell()) == ("Ada", len(file.getvalue()))
    grey = np.asarray(image.convert("L"))
    modes = "L", "P", "LA", "RGBA", "RGBX", "CMYK", "YCbCr", "HSV", "LAB", "I", "F"
    others = [grey, grey[..., None], Image.fromarray(grey.astype(np.uint16) * 257)]
    others += [image.convert("LA").convert("La"), image.convert("RGBA").convert("RGBa")]
    for media in (*map(image.convert, modes), *others):
        assert home.identify(media).person == "Ada", media


@slow
def test_a_person_is_enrolled_from_memory_and_named_from_any_form_of_sound(home):
    voice = samples.speech("Finn", seconds=12)
    added = home.enroll("Finn", rgb("Finn"), Image.fromarray(rgb("Finn", 1)), (voice, 16_000), b"?")
    assert (added.faces, added.voices > 0) == (2, True)
    assert [problem.file for problem in added.problems] == ["bytes 4"]
    said = samples.speech("Ben")
    stereo = np.stack([said, said]).repeat(3, axis=1)
    whole = (said * 32767).astype(np.int16)
    for media in (said, 16_000), (whole, 16_000), (stereo, 48_000), (stereo.T, np.int64(48_000)):
        assert home.identify(media).person == "Ben"
    assert home.identify(samples.photo("Finn", 2)).person == "Finn"
    with samples.video("Ada").open("rb") as video:
        assert (home.identify(video).person, video.closed) == ("Ada", False)


def test_what_is_ambiguous_or_wrong_is_refused_and_changes_nothing(home, tmp_path):
    before, noise = home.people(), np.zeros(16_000, np.float32)
    (closed := io.BytesIO(b"?")).close()
    with Image.open(samples.photo("Ada")) as unread:
        pass
    for media, words in (
        (noise, "with its rate"),
        (np.zeros((16_000, 2)), "with its rate"),
        (np.zeros((3, 64, 64)), "shape"),
        (np.full((64, 64), 200.0), "from 0 to 1"),
        (np.full((64, 64), np.nan), "from 0 to 1"),
        (np.zeros((64, 64), int), "uint8"),
        ((noise + 3000, 16_000), "from -1 to 1"),
        ((noise.astype(int), 16_000), "int16"),
        ((noise, 16), "rate"),
        ((noise[:0], 16_000), "shape"),
        (Image.new("RGB", (0, 0)), "no pixels"),
        (unread, "closed"),
        (io.StringIO("?"), "rb"),
        (closed, "closed"),
        (["a.jpg"], "not media"),
        ("a\0", "NUL"),
        ("", "path is empty"),
        ((16_000, noise), "rate first"),
        (b"", "empty"),
        (tmp_path / "missing.jpg", "No such file"),
    ):
        with pytest.raises(BadInputError, match=words):
            home.identify(media)
        with pytest.raises(BadInputError, match=words):
            home.enroll("Zoe", media)
    with pytest.raises(BadInputError, match="at least one"):
        home.enroll("Zoe")
    with pytest.raises(LookalikeError, match="pass twin=True"):
        home.enroll("Zoe", samples.photo("Ada"))
    with pytest.raises(NotFoundError):
        home.forget("Zoe")
    assert home.people() == before


def test_numpy_values_are_taken_and_other_types_are_refused(home):
    assert home.pause(np.int64(60)).paused_until
    assert home.enroll("Finn", samples.photo("Finn"), twin=np.False_).faces == 1
    for call, given in (
        (home.pause, timedelta(minutes=1)),
        (home.forget, home.people()[0]),
        (home.who, None),
        (lambda room: next(home.events(room)), None),
    ):
        with pytest.raises(BadInputError, match="must be a"):
            call(given)


@slow
def test_files_that_were_enrolled_once_can_be_enrolled_again_with_the_same_problems(home):
    first, again = (home.enroll("Finn", samples.photo("Finn"), b"") for _ in range(2))
    assert (first.faces, again.faces, len(again.problems)) == (1, 0, 1)
    with pytest.raises(BadInputError, match="empty"):
        home.enroll("Finn", b"")


@slow
def test_a_folder_is_identified_file_by_file(home, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name in "Ada", "Ben":
        shutil.copy(samples.photo(name), folder)
    (folder / "broken.jpg").touch()
    found = [(each.person, bool(each.error)) for each in home.identify_all(folder)]
    assert found == [("Ada", False), ("Ben", False), (None, True)]
    with pytest.raises(BadInputError, match="identify_all"):
        home.identify(folder)


def test_the_gallery_follows_changes_that_others_make(home, enrolled):
    photo = samples.photo("Ada")
    assert home.identify(photo).person == "Ada"
    enrolled("rename", "Ada", "Eve")
    assert home.identify(photo).person == "Eve"
    enrolled("forget", "Eve", "--yes")
    assert home.identify(photo).person is None
    enrolled("enroll", "Eve", samples.photo("Finn"))
    assert home.identify(photo).person is None


@slow
def test_threads_share_one_home(home):
    names = ["Ada", "Ben"] * 6
    with ThreadPoolExecutor(6) as pool:
        added = [pool.submit(home.enroll, name, rgb(name)) for name in samples.STRANGERS[:2]]
        assert list(pool.map(lambda name: home.identify(rgb(name)).person, names)) == names
    assert [each.result().faces for each in added] == [1, 1]
    assert len(home.people()) == 4


@slow
def test_it_outlives_a_daemon_and_never_keeps_one_from_starting(enrolled, models):
    video = samples.video("Ada", seconds=16)
    enrolled.configure(room("hall", camera=video, microphone=video))
    seen = []
    with ThreadPoolExecutor(1) as pool, Kinfolk(enrolled.home.data_folder, models=models) as home:
        assert list(home.events(for_s=0.1)) == []
        assert home.identify(rgb()).person == "Ada"
        following = pool.submit(lambda: [seen.append(event) for event in home.events()])
        with enrolled.daemon():
            [here] = wait_for(home.who, "Ada")
            assert plain(here).keys() == enrolled.json("who")[0].keys()
            spoke = wait_for(lambda: [e for e in seen if e.event == "spoke"], "speech")[0]
            told = enrolled.call("presence.spoke", within_s=60)
            assert plain(spoke).keys() == {"event", *told}
            assert "present" in [news.event for news in home.events(for_s=2)]
            with pytest.raises(NotFoundError):
                next(home.events("attic"))
        wait_for(lambda: seen[-1].event == "left", "everyone to leave")
        assert (seen[-1].person, seen[-1].reason) == ("Ada", "sensor_lost")
        assert plain(seen[-1]).keys() == {"event", "reason", *(f.name for f in fields(Presence))}
        with pytest.raises(UnavailableError, match="not running"):
            home.who()
        assert home.identify(rgb()).person == "Ada"
    assert following.result()
    with pytest.raises(RefusedError, match="closed"):
        home.people()


GUEST = """
import logging, os, resource, signal, sys
before = set(sys.modules)
import kinfolk
assert set(sys.modules) - before == {"kinfolk"}
from PIL import Image

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    limits = resource.getrlimit(resource.RLIMIT_CORE), Image.MAX_IMAGE_PIXELS
    of_libraries = "KMP_", "LD_LIBRARY_PATH"  # scikit-learn and OpenCV set these on import.
    ours = {k: v for k, v in os.environ.items() if not k.startswith(of_libraries)}
    return ours, handlers, limits, list(logging.root.handlers)

before, (folder, models, photo) = state(), sys.argv[1:]
assert "OMP_NUM_THREADS" not in os.environ
with kinfolk.Kinfolk(folder, models=models) as home:
    assert home.identify(photo).person is None
    home.enroll("Ada", photo)
    assert list(home.events(for_s=0.1)) == []
assert state() == before
"""


@slow
def test_as_a_guest_it_prints_nothing_and_leaves_the_process_alone(kinfolk, models):
    given = kinfolk.home.data_folder, models, samples.photo("Ada")
    env = {key: value for key, value in os.environ.items() if not key.endswith("THREADS")}
    done = subprocess.run([sys.executable, "-c", GUEST, *given], capture_output=True, env=env)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
