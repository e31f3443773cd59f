"""Mixed batches, rejections, and what `forget` must not leave behind."""

import sqlite3
from contextlib import closing
from subprocess import PIPE

import cv2
import numpy as np
import pytest

from tests.support import samples


def named(kinfolk, *files):
    return [line["person"] for line in kinfolk.json("identify", *files)]


def sql(kinfolk, statement, *values):
    with closing(sqlite3.connect(kinfolk.home.store_file)) as db, db:
        return db.execute(statement, values).fetchall()


def group_photo(path, *names):
    cv2.imwrite(str(path), np.hstack([samples.picture(name, 1) for name in names]))
    return path


@pytest.mark.parametrize("options", [(), ("--twin",)])
def test_a_mixed_batch_enrolls_the_one_who_is_no_member_yet(enrolled, tmp_path, options):
    group = group_photo(tmp_path / "group.jpg", "Cleo", "Ben", "Eli")
    files = samples.photo("Cleo"), group, samples.photo("Ben")
    *problems, result = enrolled.json("enroll", "Cleo", *files, *options, status=1)
    assert result["faces"] == 2
    assert [problem["file"] for problem in problems] == [str(files[2])]
    assert "Ben" in problems[0]["error"]
    assert "--twin" not in problems[0]["error"]
    assert named(enrolled, samples.photo("Cleo", 2), samples.photo("Ben", 2)) == ["Cleo", "Ben"]


@pytest.mark.parametrize("options", [(), ("--twin",)])
@pytest.mark.parametrize("group", [("Cleo", "Ben", "Eli"), ("Cleo", "Ben")])
def test_a_members_face_is_not_taken_while_another_may_be_meant(enrolled, tmp_path, options, group):
    files = group_photo(tmp_path / "group.jpg", *group), samples.photo("Ben")
    said = enrolled("enroll", "Cleo", *files, *options, status=1).err
    assert "--twin" not in said
    assert len(enrolled.json("people")) == 2


@pytest.mark.parametrize("make", [samples.photo, samples.recording])
def test_adding_a_rejected_file_again_lifts_the_rejection(enrolled, make):
    file = make("Ada", 1)
    enrolled("enroll", "Ada", file)
    for sample in enrolled.json("samples"):
        if sample["source"] == str(file):
            enrolled("reject", sample["id"])
    assert named(enrolled, file) == [None]
    enrolled("enroll", "Ada", file)
    assert named(enrolled, file) == ["Ada"]
    assert all(c["undone"] for c in enrolled.json("history") if c["action"] == "rejected")


def test_another_photo_of_the_member_leaves_the_rejection_of_somebody_else(enrolled):
    mistake_for_ben(enrolled, "Eli")
    enrolled("enroll", "Ben", samples.photo("Ben", 2))
    assert sql(enrolled, "SELECT count(*) FROM rejections") == [(1,)]


def test_a_poor_sample_can_be_deleted_and_its_like_is_still_named(enrolled):
    sample = enrolled.json("samples", "Ada")[0]
    enrolled("delete", sample["id"])
    assert sample not in enrolled.json("samples")
    assert named(enrolled, sample["source"]) == ["Ada"]
    assert f"Deleted face sample {sample['id']} of Ada" in enrolled("history").out
    assert "nothing to undo" in enrolled("undo", status=1).err


def test_a_change_of_model_tells_that_rejections_do_not_apply(enrolled):
    enrolled("reject", enrolled.json("samples", "Ada")[0]["id"])

    def said():
        process = enrolled.spawn("identify", samples.photo("Ben"), stdout=PIPE, stderr=PIPE)
        return process.communicate()[1]

    assert "Rejections" not in said()
    sql(enrolled, "UPDATE rejections SET model = 'an earlier model'")
    assert "Rejections made with another model do not apply" in said()


def mistake_for_ben(kinfolk, name):
    """Leave Ben with a rejection that holds this person's face."""
    kinfolk("enroll", "Mistake", samples.photo(name, 3), "--twin")
    (sample,) = kinfolk.json("samples", "Mistake")
    kinfolk("confirm", sample["id"], "--as", "Ben")
    kinfolk("forget", "Mistake", "--yes")
    kinfolk("reject", sample["id"])
    return sql(kinfolk, "SELECT vector FROM rejections ORDER BY rowid DESC")[0][0]


def without_models(kinfolk, folder):
    kinfolk.home.cache_folder.unlink()
    kinfolk.env["KINFOLK_MODELS"] = str(folder)


def test_forgetting_erases_the_person_from_other_members_rejections(enrolled, tmp_path):
    eli, ada = mistake_for_ben(enrolled, "Eli"), mistake_for_ben(enrolled, "Ada")
    without_models(enrolled, tmp_path)
    enrolled("forget", "Ada", "--yes")
    stored = enrolled.home.store_file.read_bytes()
    assert (ada[:64] in stored, eli[:64] in stored) == (False, True)


def test_forgetting_erases_former_names_from_other_members_sources(enrolled, tmp_path):
    (photo := tmp_path / "with Adalind.jpg").write_bytes(samples.photo("Ben").read_bytes())
    (other := tmp_path / "Adalind and him.jpg").write_bytes(samples.photo("Ben", 1).read_bytes())
    enrolled("enroll", "Ben", photo, other)
    enrolled("delete", enrolled.json("samples", "Ben")[-1]["id"])
    enrolled("rename", "Ada", "Adalind")
    enrolled("rename", "Adalind", "Grace")
    enrolled("forget", "Grace", "--yes")
    assert b"Adalind" not in enrolled.home.store_file.read_bytes()


def keep_visitor(kinfolk, name, networks):
    from tests.support.reviewing import running

    with running(networks, kinfolk.home.store_file) as home:
        home.call("review.keep", {"id": (id := home.visitor(name))})
    return id


def test_forgetting_needs_no_model_to_tell_which_kept_visitor_it_was(enrolled, networks, tmp_path):
    keep_visitor(enrolled, "Cleo", networks)
    eli = keep_visitor(enrolled, "Eli", networks)
    enrolled("enroll", "Cleo", samples.enrollment("Cleo") / "photo-1.jpg", samples.photo("Cleo"))
    without_models(enrolled, tmp_path)
    assert "1 kept visitor" in enrolled("forget", "Cleo", "--yes").err
    assert [group["id"] for group in enrolled.json("review")] == [eli]
