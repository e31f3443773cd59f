"""The real daemon, when it is crowded, left by its caller, or handed too much."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from unittest import mock

import pytest

from kinfolk.app.remote import Remote
from kinfolk.errors import RefusedError
from kinfolk.frontends import api
from tests.support import samples
from tests.support.command import Kinfolk
from tests.support.long_videos import long_video
from tests.support.processes import cpu_s, peak_mb, wait_until_idle, wait_until_working


@pytest.fixture(scope="module")
def running(tmp_path_factory, _enrolled_store):
    kinfolk = Kinfolk(tmp_path_factory.mktemp("limits") / "home")
    shutil.copy(_enrolled_store, kinfolk.home.store_file)
    with kinfolk.daemon() as daemon, mock.patch.dict(os.environ, kinfolk.env):
        yield kinfolk, daemon


def test_followers_lock_out_nothing_but_more_followers(running):
    kinfolk, _ = running
    kinfolk("enroll", "Eli", samples.photo("Eli"))
    with ExitStack() as followers:

        def follow():
            events = Remote.require(kinfolk.home).stream("presence.follow", {})
            next(followers.enter_context(closing(events)))

        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda _: follow(), range(api.MAX_RUNNING)))
        assert kinfolk.json("pause")[0]["paused"]
        for words in ("resume",), ("pause", "--", "true"), ("who",), ("forget", "Eli", "--yes"):
            kinfolk(*words)
        with pytest.raises(RefusedError, match="at most 64"):
            follow()


def test_ctrl_c_ends_the_daemons_work_and_stores_nothing(running, tmp_path):
    kinfolk, daemon = running
    video = long_video("Finn", tmp_path / "finn.mkv")
    before = kinfolk.json("history"), kinfolk.json("samples")
    for words in ("replay",), ("enroll", "Finn"):
        # The second file waits unread, and hides the hang-up from a server that only reads.
        with kinfolk.spawn(*words, video, video, stderr=subprocess.DEVNULL) as command:
            wait_until_working(daemon)
            command.send_signal(signal.SIGINT)
        interrupted_s = cpu_s(daemon)
        wait_until_idle(daemon)
        assert cpu_s(daemon) - interrupted_s < 1
        assert (kinfolk.json("history"), kinfolk.json("samples")) == before


@pytest.mark.slow
def test_four_large_uploads_take_turns(running, tmp_path):
    kinfolk, daemon = running
    with (large := tmp_path / "large.mp4").open("wb") as file:
        file.truncate(400_000_000)
    commands = [kinfolk.spawn("replay", large, "--json", stdout=subprocess.PIPE) for _ in range(4)]
    results = [json.loads(command.communicate()[0]) for command in commands]
    assert [result["file"] for result in results] == [str(large)] * 4
    print(f"The daemon's peak: {peak_mb(daemon):.0f} MB")
    assert peak_mb(daemon) < 1000
