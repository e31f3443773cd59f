import os
import subprocess

import pytest

from kinfolk.demo.packages import debian_root
from kinfolk.errors import UnavailableError
from tests.support.command import COMMAND


def run_demo(kinfolk, tmp_path, command=COMMAND):
    (scratch := tmp_path / "tmp").mkdir()
    env = os.environ | kinfolk.env | {"TMPDIR": str(scratch)}
    return subprocess.run([*command, "demo"], env=env, capture_output=True, text=True), scratch


@pytest.mark.slow
def test_demo_shows_every_scene_and_leaves_nothing(kinfolk, tmp_path):
    kinfolk.configure("[learning]\nenabled = false")  # The user's own settings must not matter.
    done, scratch = run_demo(kinfolk, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    for words in (
        "constructed",
        "Enrolled Ada",
        "ada.jpg: Ada",
        "visitor.wav: (someone unknown)",
        "WhoSpoke -> Ben",
        "Nothing new was learned",
        "Learned voice sample",
        "AT&T Laboratories Cambridge",
    ):
        assert words in done.stdout
    assert not kinfolk.home.store_file.exists()
    assert list(scratch.iterdir()) == []


@pytest.mark.slow
def test_demo_fails_when_the_visitor_is_named(kinfolk, tmp_path):
    code = """
from dataclasses import replace
from kinfolk.cli.main import main
from kinfolk.demo import tour
tour.VISITOR = replace(tour.BEN, name="Ben's double")
main()
"""
    done, scratch = run_demo(kinfolk, tmp_path, [COMMAND[0], "-c", code])
    assert done.returncode == 1
    assert "visitor.jpg was misjudged" in done.stderr
    assert list(scratch.iterdir()) == []


def test_without_apt_the_missing_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match="Debian calls sl-data"):
        debian_root("sl-data", "usr/share/not-installed", tmp_path)
