"""Backing up, restoring and forgetting on a machine that fails."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, nullcontext

import pytest

from kinfolk.store import schema
from kinfolk.store.store import Store
from tests.support.command import COMMAND


def fill(kinfolk, name, megabytes=0):
    """Enroll a name, with a sample that is full of it."""
    store = Store(kinfolk.home.store_file)
    with closing(store.database), store.database.transaction() as db:
        db.execute(
            "INSERT INTO samples (person_id, modality, origin, source, added_at, speech_s, media)"
            " VALUES (?, 'face', 'enrolled', 'a file', 0, 0, ?)",
            (store.people.add(name), name.encode() * (megabytes * 1_000_000 // len(name))),
        )


def killed_at(kinfolk, call, *words):
    """Run a command that is killed as it first makes this system call."""
    trace = ["strace", "-f", "-qq", "-o", os.devnull, "-e", f"inject={call}:signal=KILL"]
    kinfolk.command = [*trace, *COMMAND]
    assert kinfolk.spawn(*words).wait() == -signal.SIGKILL


def people(kinfolk):
    return [person["person"] for person in kinfolk.json("people")]


def test_a_killed_backup_leaves_no_copy_and_spares_the_last_backup(kinfolk, tmp_path):
    fill(kinfolk, "Ada")
    (stick := tmp_path / "stick").mkdir()
    kinfolk("backup", file := stick / "backup")
    before = file.read_bytes()
    fill(kinfolk, "Ben")
    killed_at(kinfolk, "fsync", "backup", file, "--force")
    assert (list(stick.iterdir()), file.read_bytes()) == ([file], before)
    kinfolk("backup", file, "--force")
    assert list(stick.iterdir()) == [file]
    assert b"Ben" in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0


def test_a_backup_is_written_where_files_cannot_be_nameless(kinfolk, tmp_path):
    fill(kinfolk, "Ada")
    (stick := tmp_path / "stick").mkdir()
    like_fat = ["-P", stick, "-e", "inject=openat:error=EOPNOTSUPP:when=1"]
    kinfolk.command = ["strace", "-o", tmp_path / "trace", *like_fat, *COMMAND]
    assert kinfolk.spawn("backup", stick / "backup").wait() == 0
    assert "INJECTED" in (tmp_path / "trace").read_text()
    assert list(stick.iterdir()) == [stick / "backup"]
    assert "Ada" in kinfolk("restore", stick / "backup", "--replace").out


def test_a_restore_that_is_killed_after_its_commit_leaves_no_old_byte(kinfolk, tmp_path):
    fill(kinfolk, "Ada")
    kinfolk("backup", tmp_path / "backup")
    size = kinfolk.home.store_file.stat().st_size
    fill(kinfolk, "Wilhelmina", megabytes=2)
    killed_at(kinfolk, "ftruncate", "restore", tmp_path / "backup", "--replace")
    files = filter(os.path.isfile, kinfolk.home.data_folder.iterdir())
    assert [file.name for file in files if b"Wilhelmina" in file.read_bytes()] == []
    assert people(kinfolk) == ["Ada"]
    assert kinfolk.home.store_file.stat().st_size <= size


@pytest.mark.parametrize("with_daemon", [False, True])
def test_a_huge_file_that_is_no_backup_is_refused_unread(kinfolk, tmp_path, with_daemon):
    kinfolk("backup", tmp_path / "long")
    (tmp_path / "film.mp4").write_bytes(b"\0\0\0\x20ftypisom")
    with kinfolk.daemon() if with_daemon else nullcontext():
        kinfolk.command = ["prlimit", "--data=1000000000", *COMMAND]
        for name, cause in (("film.mp4", "is not a Kinfolk backup"), ("long", "is damaged")):
            os.truncate(tmp_path / name, 3_000_000_000)
            restoring = kinfolk.spawn("restore", tmp_path / name, stderr=subprocess.PIPE)
            assert f"{name} {cause}" in restoring.communicate()[1]


@contextmanager
def mounted(*words):
    if subprocess.run(["mount", *words], capture_output=True).returncode:
        pytest.skip("mounting needs root")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", words[-1]], check=True)


def in_first_format(kinfolk):
    with closing(sqlite3.connect(kinfolk.home.store_file)) as db:
        db.executescript(
            f"""{";".join(schema.MIGRATIONS[0])};
            PRAGMA application_id = {schema.APPLICATION_ID}; PRAGMA user_version = 1;
            INSERT INTO people VALUES ('1', 'Ada', 'ada')"""
        )


def in_the_middle_of_a_change(kinfolk):
    fill(kinfolk, "Ada", megabytes=1)
    crash = """import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM people; UPDATE samples SET media = "
    "zeroblob(length(media))")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", crash, kinfolk.home.store_file], check=True)
    assert kinfolk.home.store_file.with_name("household.db-journal").exists()


@pytest.mark.parametrize(
    "prepare",
    [lambda kinfolk: fill(kinfolk, "Ada"), in_first_format, in_the_middle_of_a_change],
    ids=["whole", "in the first format", "in the middle of a change"],
)
def test_a_read_only_home_can_be_listed_and_backed_up(kinfolk, tmp_path, prepare):
    prepare(kinfolk)
    folder = kinfolk.home.data_folder
    with mounted("-o", "bind,ro", folder, folder):
        assert people(kinfolk) == ["Ada"]
        kinfolk("backup", tmp_path / "backup")
        assert "Read-only file system" in kinfolk("forget", "Ada", "--yes", status=1).err
    fresh = type(kinfolk)(tmp_path / "fresh")
    assert "Restored Ada" in fresh("restore", tmp_path / "backup").out


def test_doctor_fails_a_read_only_home(kinfolk):
    fill(kinfolk, "Ada")
    kinfolk.configure('[[rooms]]\nname = "hall"')
    with mounted("-o", "bind,ro", kinfolk.home.data_folder, kinfolk.home.data_folder):
        found = {f["check"]: f for f in kinfolk.json("doctor", status=1)}
    assert found["store"]["result"] == "failed"
    assert "kinfolk backup" in found["store"]["detail"]


def test_forget_says_when_the_store_could_not_be_written_afresh(kinfolk, tmp_path):
    fill(kinfolk, "Ada", megabytes=3)
    fill(kinfolk, "Ben")
    store = kinfolk.home.store_file
    before = shutil.copy(store, tmp_path / "before")
    with mounted("-t", "tmpfs", "-o", "size=4m", "tmpfs", kinfolk.home.data_folder):
        shutil.copy(before, store)
        said = kinfolk("forget", "Ben", "--yes", status=1).err
        assert "is deleted" in said
        assert "may be left" in said
        assert people(kinfolk) == ["Ada"]
        assert b"erasingtrue" in store.read_bytes()
        subprocess.run(["mount", "-o", "remount,size=16m", store.parent], check=True)
        assert people(kinfolk) == ["Ada"]
        assert b"erasingtrue" not in store.read_bytes()
