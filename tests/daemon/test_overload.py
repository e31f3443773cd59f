"""More work than the pipeline can do: one room's frames are made slow, and the rest is real."""

import threading
import time
from contextlib import ExitStack

from kinfolk.clock import calendar_time, now_s
from kinfolk.frontends.wyoming import relay
from kinfolk.sensing.commands import CommandUnderWay
from kinfolk.sensing.events import Frame
from kinfolk.sensing.perception import Perception
from kinfolk.sources.live import inbox
from tests.support import reviewing
from tests.support.broker import Broker
from tests.support.looping import camera_on, microphone_on
from tests.support.samples import speech, video
from tests.support.satellite import TEXT, Recogniser, say
from tests.support.scenes import read_scene
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, proxied, room, running


def test_one_slow_room_is_behind_until_its_load_ends_and_the_others_go_on(
    enrolled, networks, monkeypatch, tmp_path
):
    loaded, step = threading.Event(), Perception.step

    def slow_step(perception, event):
        if perception.room == "party" and isinstance(event, Frame) and loaded.is_set():
            time.sleep(0.3)
        return step(perception, event)

    def states():
        return {(s.room, s.sensor): s.state for s in opened.runner.sensors()}

    def seen(where):
        return [e.person for e in opened.runner.present(where) if "face" in e.modalities]

    monkeypatch.setattr(Perception, "step", slow_step)
    monkeypatch.setattr(inbox, "CAUGHT_UP_AFTER_S", 4.0)
    monkeypatch.setattr(relay, "IDENTIFY_WITHIN_S", 30)
    loaded.set()
    with ExitStack() as stack:
        peers = camera_on(SECOND), microphone_on(SECOND), camera_on(FIRST), Recogniser()
        crowd, noise, camera, recogniser = map(stack.enter_context, peers)
        broker = stack.enter_context(Broker(tmp_path / "broker"))
        watcher = stack.enter_context(broker.watch())
        study, port = proxied("study", camera=camera.url)
        toml = room("party", camera=crowd.url, microphone=noise.url) + study + broker.settings
        toml += f"{recogniser.settings}prefix = true\n"
        opened = stack.enter_context(running(enrolled.home.data_folder, toml, networks))

        wait_for(lambda: states()["party", "camera"] == "behind", "the camera to be behind")
        wait_for(lambda: watcher.states("party camera")[-1]["status"] == "behind", "the broker")
        assert watcher.states("party camera")[-1]["state"] == "ON"
        wait_for(lambda: seen("study") == [FIRST], "the member next door")
        wait_for(lambda: seen("party") == [SECOND], "the slow room to use its frames")
        assert say(port, speech(FIRST, seconds=2)) == f"[{FIRST}] {TEXT}"
        loaded.clear()
        wait_for(lambda: set(states().values()) == {"working"}, "recovery")


def test_a_long_command_in_a_slow_room_leaves_time_for_the_others(enrolled, networks, monkeypatch):
    step, stepped = Perception.step, []

    def slow_step(perception, event):
        if perception.room == "party" and isinstance(event, Frame):
            perception.command = CommandUnderWay(now_s(), 0)
            time.sleep(0.1)
        stepped.append((perception.room, type(event)))
        return step(perception, event)

    monkeypatch.setattr(Perception, "step", slow_step)
    with camera_on(SECOND) as crowd, camera_on(FIRST) as camera:
        toml = room("party", camera=crowd.url) + room("study", camera=camera.url)
        with running(enrolled.home.data_folder, toml, networks):
            wait_for(lambda: stepped.count(("party", Frame)) > 20 and ("study", Frame) in stepped)
            stepped.clear()
            wait_for(lambda: stepped.count(("study", Frame)) > 10, "the study's frames")


def test_events_that_waited_keep_their_own_time(enrolled, networks):
    scene, told = read_scene(video(FIRST)), []
    with (
        reviewing.running(networks, enrolled.home.store_file) as home,
        home.runner.events.listening(told.append),
    ):
        home.play(scene.lasting(scene.duration_s + 1), ago_s=11)
        then = calendar_time(now_s() - 11)
        dates = {e.topic: e.subject.last_seen for e in told if "last_seen" in e.fields()}
        assert dates.keys() == {"arrived", "spoke"}
        assert max(dates.values()) <= then
        assert max(s["last_seen"] for s in home.call("presence.sightings")) <= then
        assert home.call("presence.spoke", {"within_s": 10}) is None
