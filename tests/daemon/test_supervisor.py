"""Stray errors and dead networks, in a room whose clock the test turns."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest

from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.runner import Runner
from kinfolk.daemon.supervisor import RoomSupervisor
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.words import Modality
from tests.support import samples
from tests.support.breaking import Breakable
from tests.support.scenes import empty_room, read_scene
from tests.support.whole_home import FIRST, opened_home, room

WORKING, FAILING = SensorState.WORKING, SensorState.FAILING


class Hall:
    def __init__(self, opened):
        self.live, self.now_s = Runner(opened.household, opened.control).rooms["hall"], 0.0
        self._supervisor = RoomSupervisor(self.live, opened.household.networks, Attempts())
        for modality in Modality:
            self.step(SensorChange(0, modality, WORKING))

    def step(self, event):
        self._supervisor.step(event)

    def show(self, pictures, every_s):
        for picture in pictures:
            self.now_s += every_s
            self.step(Frame(self.now_s, ArrayPixels(picture)))
        return self.live.sensors[Modality.FACE].state

    def play(self, audio):
        for first in range(0, len(audio), 1600):
            self.step(Sound(self.now_s, audio[first : first + 1600]))
            self.now_s += 0.1
        return self.live.sensors[Modality.VOICE].state


@pytest.fixture
def hall(tmp_path, networks):
    face, voice = (
        Breakable(networks.face_embedder, "embed"),
        Breakable(networks.voice_embedder, "embed"),
    )
    toml = room("hall", camera="unopened.mkv", microphone="unopened.mkv")
    with opened_home(
        tmp_path, toml, replace(networks, face_embedder=face, voice_embedder=voice)
    ) as opened:
        yield Hall(opened), face, voice


def silence(seconds):
    return np.zeros(16_000 * seconds, np.float32)


def test_stray_errors_12_s_apart_are_no_fault(hall):
    hall, _, _ = hall
    wall = empty_room(1, 160, 120).frames[:1]
    for _ in range(4):
        hall.step(Frame(hall.now_s, None))
        hall.step(Sound(hall.now_s, None))
        assert (hall.show(wall * 11, 1), hall.play(silence(1))) == (WORKING, WORKING)


def test_a_dead_face_network_is_failing_until_it_works_though_the_face_has_left(hall):
    hall, face, _ = hall
    wall = empty_room(1, 320, 240).frames[:1]
    face.failures = inf
    hall.show(read_scene(samples.video(FIRST, talking=False)).sized(320, 240).frames, 0.1)
    assert hall.show(wall * 60, 1) is FAILING
    face.failures = 0
    assert hall.show(wall * 10, 1) is WORKING


def test_lost_sentences_are_a_fault_until_one_is_heard(hall):
    hall, _, voice = hall
    sentence = np.concatenate([samples.speech(FIRST, seconds=1), silence(2)])
    for _ in range(3):
        voice.failures = 1
        hall.play(sentence)
        hall.now_s += 20
    assert hall.play(silence(1)) is FAILING
    assert hall.play(sentence) is WORKING
