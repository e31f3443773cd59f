"""What can go wrong around the daemon. The sensors' own faults are tested with the sensors."""

import signal
import subprocess
import time
from unittest import mock

import pytest

from kinfolk.daemon import sensor_control
from kinfolk.lab.bench.usage import family
from kinfolk.store.store import Store
from tests.support import samples
from tests.support.bus import Bus
from tests.support.clients import SERVICE, ask
from tests.support.mjpeg import Mjpeg
from tests.support.pulse import Pulse
from tests.support.scenes import read_scene
from tests.support.servers import wait_for


def states(kinfolk):
    return {
        sensor["sensor"]: sensor["state"] for sensor in kinfolk.call("presence.status")["sensors"]
    }


def test_the_daemon_runs_without_a_bus_and_joins_it_whenever_it_is_there(enrolled):
    with Bus() as bus:
        bus.kill()
        enrolled.env |= bus.env
        with enrolled.daemon():
            assert enrolled.json("who") == []
            for _ in range(2):
                bus.restart()
                wait_for(lambda: bus.busctl("call", *SERVICE, "ListPeople").returncode == 0)
                assert len(ask(bus, "ListPeople")) == 2
            log = enrolled.log.read_text()
    assert log.count("D-Bus is unavailable") == log.count("Answering as") == 2


def test_a_second_daemon_is_refused_and_a_killed_one_leaves_nothing_in_the_way(enrolled):
    with enrolled.daemon() as first:
        second = enrolled.spawn("run", stderr=subprocess.PIPE)
        assert "already running" in second.communicate()[1]
        assert second.returncode == 1
        assert enrolled.json("who") == []
        first.kill()
    assert len(enrolled.json("people")) == 2


def test_sigterm_ends_it_though_the_sound_server_and_the_bus_are_frozen(kinfolk):
    with Pulse() as pulse, Bus() as bus:
        kinfolk.env |= pulse.env | bus.env
        with kinfolk.daemon("--camera", "none") as daemon:
            wait_for(lambda: states(kinfolk) == {"microphone": "working"})
            pulse.freeze()
            bus.freeze()
            daemon.terminate()
            assert daemon.wait(20) == 0  # The benchmark measures how soon.
    assert not kinfolk.home.socket.exists()


def test_after_a_suspend_those_who_left_are_gone_and_the_camera_works_again(enrolled):
    frames = read_scene(samples.video("Ada")).frames
    enrolled.configure("[presence]\nleave_after_s = 2\n")
    with Mjpeg() as camera:
        empty = camera.picture
        camera.picture = ada = lambda: frames[int(time.monotonic() * 25) % len(frames)]
        with enrolled.daemon("--camera", camera.url, "--microphone", "none") as daemon:
            wait_for(lambda: enrolled.json("who"))
            daemon.send_signal(signal.SIGSTOP)  # To a process, a suspend is time that it missed.
            camera.picture = empty
            time.sleep(6)
            daemon.send_signal(signal.SIGCONT)
            wait_for(lambda: enrolled.json("who") == [], "Ada to have left")
            camera.picture = ada
            assert wait_for(lambda: enrolled.json("who"))[0]["person"] == "Ada"


@pytest.mark.parametrize("jump_s", [-1e8, 1e8])
def test_a_jump_of_the_calendar_neither_ends_nor_prolongs_a_pause(tmp_path, jump_s):
    store = Store(tmp_path / "household.db")
    running = sensor_control.SensorControl(store)
    running.pause(3600)
    with mock.patch("time.time", return_value=time.time() + jump_s):
        assert running.paused
        restarted = sensor_control.SensorControl(store)
        with mock.patch.object(sensor_control, "now_s", return_value=sensor_control.now_s() + 3601):
            assert not running.paused
            assert not restarted.paused


@pytest.fixture
def small_disk(enrolled):
    """The home on a file system of its own, where mounting is allowed."""
    folder, store = enrolled.home.data_folder, enrolled.home.store_file.read_bytes()
    cache = enrolled.home.cache_folder.resolve()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    enrolled.home.store_file.write_bytes(store)
    enrolled.home.cache_folder.symlink_to(cache)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_named_loses_nothing_and_still_lets_the_sensors_close(enrolled, small_disk):
    before = enrolled.json("samples")
    with enrolled.daemon():
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(20_000_000))
        assert "disk is full" in enrolled("enroll", "Cleo", samples.photo("Cleo"), status=1).err
        assert enrolled.json("samples") == before
        assert "will not survive a restart" in enrolled("pause", status=1).err
        assert enrolled.call("presence.status")["paused"]
        (small_disk / "filler").unlink()
        enrolled("enroll", "Cleo", samples.photo("Cleo"))
    assert len(enrolled.json("people")) == 3


def test_a_store_that_fails_keeps_no_room_open_in_a_pause_or_closed_after_it(kinfolk):
    def working():
        sensors = kinfolk.call("presence.status")["sensors"]
        return [sensor["state"] for sensor in sensors] == ["working"] * 2

    with Mjpeg() as camera:
        rooms = (f'[[rooms]]\nname = "{name}"\ncamera = "{camera.url}"\n' for name in "ab")
        kinfolk.configure("".join(rooms))
        with kinfolk.daemon() as daemon:
            wait_for(working)
            kinfolk.home.store_file.write_bytes(b"damage" * 1000)
            assert "Paused, but" in kinfolk("pause", "--for", "3s", status=1).err
            assert family(daemon.pid) == [daemon.pid]
            wait_for(working, "the pause to run out")
