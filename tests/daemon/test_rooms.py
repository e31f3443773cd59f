"""One household, several rooms, and real network sensors."""

import json
import logging
import time
from contextlib import ExitStack
from dataclasses import asdict
from itertools import cycle

from wyoming.audio import AudioChunk
from wyoming.event import write_event

from kinfolk.frontends.operation import Right, find_operation
from kinfolk.sensing.events import SensorState
from tests.support.broker import Broker
from tests.support.mjpeg import Mjpeg
from tests.support.rtsp import Rtsp
from tests.support.samples import speech, video
from tests.support.satellite import pcm
from tests.support.scenes import read_scene
from tests.support.servers import free_port, wait_for
from tests.support.whole_home import FIRST, SECOND, room, running
from tests.support.wyoming_microphone import WyomingMicrophone

PASSWORD = "s3cr3t"


def talk(writer):
    sound = pcm(speech(SECOND))
    for first in cycle(range(0, len(sound), 3200)):
        write_event(AudioChunk(16_000, 2, 1, sound[first : first + 3200]).event(), writer)
        time.sleep(0.1)


def test_each_room_has_its_own_presence_whatever_ails_the_others(
    enrolled, networks, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    frames = read_scene(video(SECOND)).frames
    pictures = cycle(frames + frames[::-1])
    with ExitStack() as stack:
        kitchen = stack.enter_context(Rtsp.playing(video(FIRST), PASSWORD))
        porch = stack.enter_context(Mjpeg(lambda: next(pictures)))
        study = stack.enter_context(WyomingMicrophone(talk))
        stalled = stack.enter_context(Mjpeg(lambda: None))
        broker = stack.enter_context(Broker(tmp_path / "broker"))
        watcher = stack.enter_context(broker.watch())
        dead = f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/"
        toml = (
            room("cellar", camera=stalled.url, microphone=dead)
            + room("kitchen", camera=kitchen.url, microphone=kitchen.url)
            + room("porch", camera=porch.url)
            + room("study", microphone=study.url)
            + "[presence]\nleave_after_s = 600\n"
            + broker.settings
        )
        opened = stack.enter_context(running(enrolled.home.data_folder, toml, networks))
        live = opened.runner

        def present():
            return {(e.room, e.person, *e.modalities) for e in live.present() if e.person}

        expected = {
            ("kitchen", FIRST, "face", "voice"),
            ("porch", SECOND, "face"),
            ("study", SECOND, "voice"),
        }
        wait_for(lambda: present() == expected, f"{expected}", 120)
        wait_for(lambda: live.rooms["cellar"].sensors["voice"].state is SensorState.UNAVAILABLE)
        watcher.until(f"{SECOND} room", "porch")
        watcher.until("cellar occupants", "(nobody)")
        watcher.until("cellar camera", "OFF")
        status = find_operation("presence.status").run(opened, Right.OWN, {})
        told = json.dumps([status, watcher.messages, list(map(asdict, live.present()))])
    assert "rtsp://127.0.0.1" in told
    assert PASSWORD not in told + caplog.text
    assert PASSWORD.encode() not in enrolled.home.store_file.read_bytes()
