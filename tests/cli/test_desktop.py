"""The example that locks a desktop, on a real bus. Its two programs only note their calls."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from wyoming.audio import AudioChunk
from wyoming.event import write_event

from tests.support import samples
from tests.support.bus import Bus
from tests.support.clients import read, signals
from tests.support.looping import nobody, playing
from tests.support.mjpeg import Mjpeg
from tests.support.satellite import pcm
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, room
from tests.support.wyoming_microphone import WyomingMicrophone

EXAMPLE = Path(__file__).parent.parent.parent / "examples/lock_and_greet.py"
HOSTILE = "--$(touch x) <b>"
LOCK, GREETING = "loginctl|lock-session|", f"notify-send|--|Welcome back, {HOSTILE}|"


@pytest.mark.slow
def test_it_locks_and_greets_only_when_the_owner_really_went(kinfolk, enrolled, tmp_path):
    (calls := tmp_path / "calls").touch()
    for program in ("loginctl", "notify-send"):
        (tmp_path / program).write_text(f'#!/bin/sh\necho "$(printf "%s|" {program} "$@")" >>calls')
        (tmp_path / program).chmod(0o755)
    owner, other = playing(FIRST), playing(SECOND)

    sound = bytearray()

    def talk(writer):
        while True:
            chunk, sound[:3200] = bytes(sound[:3200]), b""
            chunk = chunk or np.random.default_rng().integers(-9, 9, 1600, np.int16).tobytes()
            write_event(AudioChunk(16_000, 2, 1, chunk).event(), writer)
            time.sleep(0.1)

    def start(*words):
        environment = os.environ | bus.env | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, EXAMPLE, *words]
        script = stack.enter_context(
            subprocess.Popen(command, env=environment, cwd=tmp_path, **pipes)
        )
        stack.callback(script.terminate)
        return script

    def present(*names):
        wait_for(lambda: read(bus, "Present") == list(names), f"only {names} to be present")

    def called(*expected):
        wait_for(lambda: len(calls.read_text().splitlines()) >= len(expected), "the call")
        assert calls.read_text().splitlines() == list(expected)

    with ExitStack() as stack:
        bus, camera = stack.enter_context(Bus()), stack.enter_context(Mjpeg(other))
        told = stack.enter_context(signals(bus))
        kinfolk.env |= bus.env
        microphone = stack.enter_context(WyomingMicrophone(talk))
        study = room("Study", camera=camera.url, microphone=microphone.url)
        kinfolk.configure(f"{study}leave_after_s = 3")
        script = start(FIRST.upper(), "--room", "study")
        with kinfolk.daemon():
            assert "locks when" in script.stdout.readline()
            assert "Nobody called Zed" in start("Zed", "--room", "study").stderr.read()
            assert "The rooms are: Study" in start(FIRST).stderr.read()
            kinfolk("rename", "--", FIRST, HOSTILE)
            present(SECOND)
            camera.picture = nobody
            present()
            camera.picture = owner
            present(HOSTILE)
            kinfolk("pause")
            kinfolk("resume")
            present(HOSTILE)
            camera.kill()
            present()
            sound.extend(pcm(samples.speech(FIRST, seconds=3)))
            present(HOSTILE)
            present()
            camera.start()
            present(HOSTILE)
        reasons = [left["reason"] for (left,) in told("Left")]
        assert reasons == ["gone", "paused", "sensor_lost", "gone"]
        with kinfolk.daemon():
            present(HOSTILE)
            called()
            camera.picture = nobody
            called(LOCK)
            camera.picture = owner
            called(LOCK, GREETING)
    assert not (tmp_path / "x").exists()
