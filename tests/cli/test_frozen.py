"""Commands while the daemon is frozen."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from kinfolk.home import socket_address
from tests.support.command import Kinfolk
from tests.support.long_videos import long_video
from tests.support.processes import frozen, wait_until_idle, wait_until_working

WITHIN_S = 5


@pytest.fixture(scope="module")
def running(tmp_path_factory, _enrolled_store):
    kinfolk = Kinfolk(tmp_path_factory.mktemp("frozen") / "home")
    shutil.copy(_enrolled_store, kinfolk.home.store_file)
    with kinfolk.daemon() as daemon:
        yield kinfolk, daemon


def says_in_time(kinfolk, daemon, *words):
    """Runs in this process, so that the time to start Python on a busy machine does not count."""
    with ThreadPoolExecutor() as pool, frozen(daemon):
        result = pool.submit(kinfolk, *words, status=1).result(WITHIN_S)
    return result.out + result.err


@pytest.mark.parametrize(
    "words",
    [
        ("pause",),
        *(
            pytest.param(words.split(), marks=pytest.mark.slow)
            for words in ("who", "doctor", "people", "forget Ada --yes", "pause -- true", "ui")
        ),
    ],
    ids=" ".join,
)
def test_a_command_says_so_in_time_and_does_nothing_later(running, words):
    kinfolk, daemon = running
    kinfolk("doctor", status=None)  # Its libraries take a while to load.
    assert "does not answer. Nothing was done." in says_in_time(kinfolk, daemon, *words)
    wait_until_idle(daemon)
    assert not kinfolk.call("presence.status")["paused"]
    assert len(kinfolk.json("people")) == 2


@pytest.mark.slow
def test_it_is_said_even_when_no_more_connections_fit(running):
    kinfolk, daemon = running
    with frozen(daemon), ExitStack() as crowd, socket_address(kinfolk.home.socket) as address:
        with suppress(BlockingIOError):
            while True:
                waiting = crowd.enter_context(socket.socket(socket.AF_UNIX))
                waiting.setblocking(False)
                waiting.connect(address)
        assert "does not answer" in says_in_time(kinfolk, daemon, "who")


def test_long_work_is_waited_for_until_the_daemon_freezes_and_then_dropped(running, tmp_path):
    kinfolk, daemon = running
    video = long_video("Finn", tmp_path / "finn.mkv", 60)
    with (
        kinfolk.spawn("who", "--follow", stderr=subprocess.PIPE) as follower,
        kinfolk.spawn("replay", video, video, stderr=subprocess.PIPE) as replay,
        ThreadPoolExecutor() as pool,
    ):
        try:
            wait_until_working(daemon, WITHIN_S)
            assert (follower.poll(), replay.poll()) == (None, None)
            with frozen(daemon):
                deadline = time.monotonic() + WITHIN_S
                told = pool.submit(follower.stderr.readline), pool.submit(replay.communicate)
                followed, replayed = (t.result(deadline - time.monotonic()) for t in told)
        finally:
            follower.kill()
            replay.kill()
    assert "does not answer" in followed
    assert "does not answer. A change that was asked for may still take effect." in replayed[1]
    wait_until_idle(daemon)
    assert {change["action"] for change in kinfolk.json("history")} == {"enrolled"}


def test_doctor_says_so_before_it_loads_the_slow_libraries(running):
    kinfolk, daemon = running
    command = [sys.executable, "-X", "importtime", "-m", "kinfolk", "doctor"]
    with frozen(daemon):
        done = subprocess.run(command, env=os.environ | kinfolk.env, capture_output=True, text=True)
    assert (done.returncode, "does not answer" in done.stdout) == (1, True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "av", "pydantic", "onnxruntime"}
