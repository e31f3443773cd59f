"""A pipeline that is stuck in a step, while the rest of the daemon answers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.breaking import hangable
from tests.support.broker import Broker
from tests.support.bus import Bus
from tests.support.clients import read
from tests.support.looping import camera_on
from tests.support.sensors import capturing_children
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, room


def here(kinfolk):
    return [entry["person"] for entry in kinfolk.call("presence.who")]


def states(sensors):
    return [sensor["state"] for sensor in sensors]


def test_a_pause_closes_the_camera_and_is_stored_and_the_page_is_answered(enrolled):
    hung = hangable(enrolled)
    with camera_on(FIRST) as camera, ThreadPoolExecutor() as pool:
        enrolled.configure(room("hall", camera=camera.url))
        with enrolled.daemon() as daemon:
            wait_for(lambda: FIRST in here(enrolled), FIRST)
            with hung():
                assert "Paused until" in pool.submit(enrolled, "pause").result(30).out
                assert not capturing_children(daemon.pid)
                now = pool.submit(enrolled.call, "overview.now").result(30)
                assert (now["present"], states(now["sensors"])) == ([], ["paused"])
                daemon.kill()
                daemon.wait()
    assert "Paused" in enrolled("doctor", status=None).out


@pytest.mark.slow
def test_a_stall_is_shown_everywhere_until_it_ends_and_a_long_one_ends_the_daemon(
    enrolled, tmp_path
):
    hung = hangable(enrolled)
    with ExitStack() as stack:
        camera, bus, broker = map(
            stack.enter_context, (camera_on(FIRST), Bus(), Broker(tmp_path / "broker"))
        )
        watcher = stack.enter_context(broker.watch())
        enrolled.env |= bus.env
        enrolled.configure(room("hall", camera=camera.url) + broker.settings)
        daemon = stack.enter_context(enrolled.daemon())
        watcher.until(FIRST, "ON")
        with hung():
            assert watcher.until("hall camera", "OFF")["status"] == "failing"
            watcher.until(FIRST, "OFF")
            assert (states(read(bus, "Sensors")), read(bus, "Present")) == (["failing"], [])
            who = enrolled("who")
            assert ("cannot tell" in who.out, "is stuck" in who.err) == (True, True)
            failed = [f for f in enrolled.json("doctor", status=1) if f["result"] == "failed"]
            assert {finding["check"] for finding in failed} == {"pipeline", "camera"}
            assert "is stuck" in enrolled.call("overview.now")["problems"][0]["text"]
            enrolled("pause")
            enrolled("resume")
        watcher.until("hall camera", "ON")
        watcher.until(FIRST, "ON")
        assert not enrolled.call("presence.status")["problems"]
        with hung():
            assert daemon.wait(200) == 1
        assert "has been stuck" in enrolled.log.read_text()
        enrolled.log.write_text("")
