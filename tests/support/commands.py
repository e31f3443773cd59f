"""A room with a camera and a satellite, stepped on a constructed scene's own clock."""

import numpy as np

from kinfolk.daemon.runner import Runner
from kinfolk.daemon.satellite import Command
from kinfolk.daemon.satellite_stream import Chunk
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound, Tick
from kinfolk.values import SAMPLE_RATE_HZ
from kinfolk.words import Modality
from tests.support.satellite import pcm
from tests.support.scenes import FPS, Scene

_PAUSE_S = 3.0


class CommandRoom:
    """The household's first room. Nothing is dropped, and no result depends on the machine."""

    def __init__(self, opened, lag_s):
        self._runner = opened.runner = Runner(opened.household, opened.control)
        self.room = self._runner.rooms[opened.household.settings.room().name]
        self.outcome = None
        """Why the latest command taught nothing, or None if it offered a lesson."""
        self._lag_s, self._now_s = lag_s, 1000.0

    @property
    def offset_s(self):
        return self.room.pipeline.perception.satellite_offset.offset_s

    def reconnect(self, lag_s):
        for state in (SensorState.UNAVAILABLE, SensorState.WORKING):
            self._now_s += 5
            self._step(SensorChange(self._now_s, Modality.FACE, state))
        self._lag_s = lag_s

    def command(self, scene, also_overheard=False, heard_in=None):
        """Show the pictures late, and send the sound to the satellite. Returns who was named."""
        heard_in = heard_in or self.room.room.name
        lead = round(_PAUSE_S * FPS)
        # The face moves before and after as well, so that only the timing can tell.
        frames = (scene.frames[::-1] * 2)[-lead:] + scene.frames + (scene.frames[::-1] * 2)[:lead]
        shown = Scene(frames).events(self._now_s + self._lag_s)
        sounds = list(Scene([], scene.audio).events(self._now_s + _PAUSE_S))
        start_s, command = self._now_s, None
        for event in sorted([*shown, *sounds], key=_arrival_s):
            if isinstance(event, Frame) or also_overheard:
                self._step(event)
            if isinstance(event, Sound):
                command = command or Command(self._runner, heard_in)
                command.hear(Chunk(_arrival_s(event), pcm(event.audio)))
            if event is sounds[-1]:
                command.end()
                command.settled.result(60)
                name = command.announce()
        self._now_s = start_s + len(frames) / FPS
        return name

    def learn(self):
        """Return the samples that the commands so far have added."""
        return self._runner.learning.learn()

    def _step(self, event):
        def step():
            for room in self._runner.rooms.values():
                for outcome in room.step(
                    event if room is self.room else Tick(event.at_s)
                ).outcomes.values():
                    self.outcome = outcome.reason

        self._runner.thread.call(step)


def _arrival_s(event):
    return event.at_s + len(getattr(event, "audio", ())) / SAMPLE_RATE_HZ


def two_seconds(scene):
    """Cut a clip down to the two seconds of its speech that are loudest, with a margin."""
    power = np.square(scene.lasting(max(scene.duration_s, 2.4)).audio)
    by_frame = power.reshape(-1, SAMPLE_RATE_HZ // FPS).mean(axis=1)
    first = int(np.convolve(np.sqrt(by_frame), np.ones(2 * FPS), "valid").argmax())
    return scene.after(max(first / FPS - 0.2, 0)).lasting(2.4)
