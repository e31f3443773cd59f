"""What `./run` decides, in a copy whose set-up and `kinfolk` only say how they were called."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def run(tmp_path):
    copy = tmp_path / "my checkout"
    shutil.copytree(CHECKOUT / "scripts", copy / "scripts")
    shutil.copy(CHECKOUT / "run", copy)
    script(copy / "scripts/setup", 'echo "$@" >&2; [[ $1 != devices ]]')
    script(copy / ".venv/bin/kinfolk", 'printf "%s\\n" "$PWD" "$@"')
    script(copy / ".venv/bin/python", f'[[ $2 != *pyaudio ]] && exec "{sys.executable}" "$@"')
    (tmp_path / "link").symlink_to(copy / "run")

    def run(*words):
        env = {"PATH": "/usr/bin:/bin", "KINFOLK_HOME": str(tmp_path), "PULSE_SERVER": "unused"}
        done = subprocess.run(["./link", *words], cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        folder, *passed = done.stdout.decode().splitlines()
        assert folder == str(tmp_path)
        return passed, done.stderr.decode().split()

    return run


@pytest.mark.parametrize("words", [[], ["--camera", "who"], ["--debug", "--models=a b"]])
def test_no_command_means_start(run, words):
    assert run(*words)[0] == ["start", *words]


@pytest.mark.parametrize(
    "words", [["identify", "a  b.jpg", "*"], ["--models", "here", "who"], ["--help"], ["--version"]]
)
def test_a_command_is_passed_on_as_typed(run, words):
    assert run(*words)[0] == words


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("run", True),
        ("enroll --camera none Ada", True),
        ("service install", True),
        ("run --microphone none", False),
        ("run --microphone=talk.wav", False),
        ("enroll Ada --json photos", False),
        ("who", False),
    ],
)
def test_headers_are_only_for_a_local_microphone_or_a_service(run, line, wanted):
    assert ("devices" in run(*line.split())[1]) == wanted


def test_microphones_on_the_network_need_no_headers(run, tmp_path):
    (tmp_path / "config.toml").write_text('[[rooms]]\nname="hall"\nmicrophone="rtsp://hall.test/"')
    assert "devices" not in run("run")[1]
