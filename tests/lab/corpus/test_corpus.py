import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from kinfolk.errors import BadInputError
from kinfolk.lab.corpus.people import find_people
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.subjects import read_lives
from kinfolk.lab.corpus.takes import Takes
from tests.support import samples


def test_members_may_enroll_and_each_loose_stranger_file_is_a_person(tmp_path):
    for name in ["members/a/1.jpg", "members/a/.DS_Store", "strangers/x.jpg", "strangers/y/1.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [(p.name, len(p.files), p.may_enroll) for p in find_people(tmp_path)]
    assert found == [
        ("members/a", 1, True),
        ("strangers/x.jpg", 1, False),
        ("strangers/y", 1, False),
    ]


def test_what_is_no_corpus_is_named(tmp_path):
    (tmp_path / "ages.npz").write_text("no arrays")
    with pytest.raises(BadInputError, match="no sub-folder"):
        find_people(tmp_path)
    with pytest.raises(BadInputError, match=r"ages\.npz"):
        read_lives(tmp_path / "ages.npz")


def test_a_second_run_embeds_nothing_until_the_file_changes(networks, tmp_path):
    photo = shutil.copy(samples.photo("Ada"), tmp_path / "photo.jpg")
    with closing(Takes(networks, tmp_path)) as takes:
        [ada], [covered] = takes.faces(photo), takes.faces(photo, Condition.EYES_COVERED)
    assert 0.1 < ada.embedding @ covered.embedding < 0.9
    with closing(Takes(replace(networks, face_detector=None), tmp_path)) as blind:
        assert (blind.faces(photo)[0].embedding == ada.embedding).all()
    shutil.copy(samples.photo("Ben"), photo)
    with closing(Takes(networks, tmp_path)) as takes:
        assert takes.faces(photo)[0].embedding @ ada.embedding < 0.5


def test_a_bad_file_is_skipped_with_its_cause(networks, tmp_path):
    (empty := tmp_path / "empty.wav").touch()
    with closing(Takes(networks, tmp_path)) as takes:
        assert takes.voices(empty) == []
    assert "is empty" in takes.skipped[empty]
