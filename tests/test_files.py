import os
import subprocess
from pathlib import Path

import pytest

from kinfolk.errors import BadInputError
from kinfolk.files import find_files, open_contents


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found_in(folder):
    return [str(Path(file.name).relative_to(folder)) for file in find_files([str(folder)])]


def test_a_linked_folder_is_read_once(tmp_path):
    make(tmp_path, "ada/10.jpg", "ada/9.jpg", "holiday/a.jpg")
    for name in ("first", "second"):
        (tmp_path / "ada" / name).symlink_to("../holiday")
    assert found_in(tmp_path / "ada") == ["9.jpg", "10.jpg", "first/a.jpg"]


def test_a_link_that_leads_back_up_is_not_followed(tmp_path):
    make(tmp_path, "ada/trip/a.jpg", "ben/b.jpg")
    (tmp_path / "ada/trip/up").symlink_to("..")
    (tmp_path / "ada/trip/everybody").symlink_to(tmp_path)
    assert found_in(tmp_path / "ada") == ["trip/a.jpg"]


def test_a_folder_that_is_too_deep_states_the_limit_and_spares_the_rest(tmp_path):
    make(tmp_path, "a.jpg", "z/b.jpg")
    subprocess.run(["mkdir", "-p", "d/" * 1100], cwd=tmp_path, check=True)
    try:
        first, deep, last = find_files([str(tmp_path)])
    finally:
        subprocess.run(["rm", "-r", tmp_path / "d"], check=True)  # Too deep for pytest as well.
    assert [os.path.relpath(file.name, tmp_path) for file in (first, last)] == ["a.jpg", "z/b.jpg"]
    with pytest.raises(BadInputError, match="more than 100 folders deep"):
        open_contents(deep)
