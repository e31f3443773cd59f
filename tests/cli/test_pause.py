"""Nothing is stored or open once a pause has returned, and a pause always gets through."""

import subprocess
import threading
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest

from kinfolk.daemon import runner
from kinfolk.daemon.pause_lock import holding_pause
from kinfolk.errors import RefusedError
from kinfolk.frontends.operation import Right, find_operation
from kinfolk.lab.bench.usage import family
from kinfolk.sources.live import sensors
from tests.support import samples
from tests.support.bus import Bus
from tests.support.clients import ask, read
from tests.support.command import Kinfolk
from tests.support.commands import CommandRoom
from tests.support.looping import camera_on
from tests.support.mjpeg import Mjpeg
from tests.support.satellite import Recogniser, say
from tests.support.scenes import read_scene
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, THIRD, opened_home, proxied, room, running


def call(opened, name, /, **arguments):
    return find_operation(name).run(opened, Right.OWN, arguments)


@pytest.fixture(scope="module")
def _faces_only(tmp_path_factory):
    kinfolk = Kinfolk(tmp_path_factory.mktemp("faces") / "home")
    for name in (FIRST, SECOND):
        kinfolk("enroll", name, *samples.enrollment(name).glob("*.jpg"))
    return kinfolk.home.store_file.read_bytes()


@pytest.fixture
def taught(_faces_only, tmp_path, networks):
    """Give a household, and a function that has a member's face teach their voice."""
    (tmp_path / "household.db").write_bytes(_faces_only)
    toml = proxied("kitchen", camera="never opened.mkv")[0] + '[wyoming]\nrecogniser = "x:1"\n'
    with opened_home(tmp_path, toml, networks) as opened:
        kitchen = CommandRoom(opened, 0)

        def teach(name):
            before = len(opened.runner.state.lessons)
            for take in range(5):
                kitchen.command(read_scene(samples.video(name, take)).sized(320, 240))
                if len(opened.runner.state.lessons) > before:
                    return
            pytest.fail("no lesson came")

        yield opened, teach
        opened.runner.stop()


def learned(opened):
    return {s.person for s in opened.household.store.samples.all() if s.origin == "learned"}


def test_waiting_lessons_and_counts_are_not_written_during_a_pause(taught):
    opened, teach = taught
    teach(FIRST)
    opened.runner.start()
    call(opened, "presence.pause")
    before = opened.household.store.database.path.read_bytes()
    opened.runner.learning.learn()
    call(opened, "learning.history")
    assert opened.household.store.database.path.read_bytes() == before


def test_an_evolution_that_a_pause_overtakes_stores_nothing(taught, monkeypatch):
    opened, teach = taught
    teach(FIRST)
    keep, pausing = opened.household.keep, []

    def pause_meanwhile(*arguments):
        pausing.append(threading.Thread(target=opened.control.pause, args=[0]))
        pausing[-1].start()
        wait_for(lambda: opened.control.paused)
        return keep(*arguments)

    monkeypatch.setattr(opened.household, "keep", pause_meanwhile)
    opened.runner.learning.learn()
    assert pausing
    for thread in pausing:
        thread.join()
    assert learned(opened) == set()


def test_a_rejection_drops_only_that_persons_waiting_lessons(taught):
    opened, teach = taught
    teach(FIRST)
    teach(SECOND)
    call(opened, "people.reject", id=str(call(opened, "people.samples", name=FIRST)[0]["id"]))
    opened.runner.learning.learn()
    assert learned(opened) == {SECOND}


def viewers(camera):
    """Count the connections to a camera that its clients still hold."""
    port = f":{urlsplit(camera.url).port:04X}"
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    return sum(row[2].endswith(port) and row[3] == "01" for row in rows)


@pytest.mark.parametrize("begun_in_a_pause", [False, True])
def test_a_pause_takes_the_camera_from_a_sitting_whose_client_has_stalled(
    tmp_path, networks, begun_in_a_pause
):
    with (
        camera_on(THIRD) as camera,
        running(tmp_path, room("hall", camera=camera.url), networks) as opened,
    ):
        if begun_in_a_pause:
            call(opened, "presence.pause")
        with closing(call(opened, "enrolling.guide", name=THIRD)) as sitting:
            wait_for(lambda: any(next(sitting)["poses"].values()), "a face to be taken")
            assert viewers(camera) == 1
            call(opened, "presence.pause")
            assert viewers(camera) == 0
            call(opened, "presence.resume")
            call(opened, "enrolling.stop")
            with pytest.raises(RefusedError, match="paused"):
                list(sitting)
        assert not opened.household.people


def test_a_pause_ends_a_sitting_when_no_daemon_runs(kinfolk):
    with Mjpeg() as camera:
        kinfolk.configure(room("hall", camera=camera.url))
        with kinfolk.spawn("enroll", THIRD, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as it:
            wait_for(lambda: viewers(camera), "the sitting", 90)
            assert "Paused until" in kinfolk("pause").out
            assert viewers(camera) == 0
            assert "paused" in it.communicate()[1]


def test_a_pause_just_before_a_satellites_enrollment_ends_stores_nothing(tmp_path, networks):
    kitchen, port = proxied("kitchen")
    with Recogniser() as it, running(tmp_path, kitchen + it.settings, networks) as opened:
        with closing(call(opened, "satellites.enroll", name=THIRD)) as sitting:
            next(sitting)
            say(port, samples.speech(THIRD, seconds=8))
            wait_for(lambda: next(sitting)["speech_s"] > 5)
            call(opened, "presence.pause")
            call(opened, "presence.resume")
            call(opened, "enrolling.stop")
            with pytest.raises(RefusedError, match="paused"):
                list(sitting)
        assert not opened.household.people


def test_a_pause_gets_through_a_bus_that_is_flooded(kinfolk):
    with Bus() as bus:
        kinfolk.env |= bus.env
        with kinfolk.daemon():
            for _ in range(150):  # Far beyond the rate that Resume is held to.
                ask(bus, "Pause", "d", 0)
            assert read(bus, "Paused") is True
            ask(bus, "Resume")


def test_a_commands_pause_outlasts_a_restart_but_not_its_own_end(kinfolk):
    def status():
        return kinfolk.call("presence.status")

    with Mjpeg() as camera:
        kinfolk.configure(room("hall", camera=camera.url))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with kinfolk.daemon() as daemon:
            pause = kinfolk.spawn("pause", "--", "sh", "-c", "echo begun; cat", **pipes)
            assert pause.stdout.readline() == "begun\n"
            daemon.kill()
        with pause, kinfolk.daemon() as daemon:
            assert (status()["paused"], family(daemon.pid)) == (True, [daemon.pid])
            assert "until the command" in kinfolk("resume").out
            assert status()["paused_for_command"]
            pause.kill()
            wait_for(lambda: status()["sensors"][0]["state"] == "working", "the camera")
            assert not status()["paused_for_command"]


def test_a_daemon_that_starts_while_the_command_runs_is_paused(kinfolk):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with kinfolk.spawn("pause", "--", "sh", "-c", "echo begun; cat", **pipes) as pause:
        assert pause.stdout.readline() == "begun\n"
        with kinfolk.daemon():
            assert kinfolk.call("presence.status")["paused"]
            pause.communicate()
            wait_for(lambda: not kinfolk.call("presence.status")["paused"], "the pause to end")


def test_a_command_that_begins_while_the_models_load_keeps_the_camera_shut(
    kinfolk, networks, monkeypatch
):
    begun = []
    monkeypatch.setattr(sensors, "Sensors", lambda *arguments: begun.append(arguments) or Mock())
    with opened_home(kinfolk.home.data_folder, room("hall", camera="a.mkv"), networks) as home:
        home.control.obey(kinfolk.home.pause_lock)
        driver = runner.Runner(home.household, home.control)
        with holding_pause(kinfolk.home.pause_lock):
            driver.start()
            driver.stop()
    assert not begun


def test_the_status_tells_of_a_sitting_that_has_the_camera_in_a_pause(tmp_path, networks):
    with Mjpeg() as camera, running(tmp_path, room("hall", camera=camera.url), networks) as home:
        call(home, "presence.pause")
        with closing(call(home, "enrolling.guide", name=THIRD)) as sitting:
            next(sitting)
            assert call(home, "overview.now")["sitting"]
            assert not call(home, "presence.pause")["sitting"]
