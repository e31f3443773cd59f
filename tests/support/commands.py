"""A room with a camera and a satellite, stepped on a constructed scene's own clock."""

from unittest import mock

import numpy as np

from kinfolk.daemon import satellite, satellite_stream
from kinfolk.daemon.runner import Runner
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound, Tick
from kinfolk.values import SAMPLE_RATE_HZ
from kinfolk.words import Modality
from tests.support.satellite import pcm
from tests.support.scenes import FPS, Scene

_PAUSE_S = 3.0


class CommandRoom:
    """The household's first room. Nothing is dropped, and no result depends on the machine."""

    def __init__(self, household, lag_s):
        self._household = household
        self._live = household.live = Runner(household)
        self.room = self._live.rooms[household.settings.room().name]
        self._lag_s, self._now_s = lag_s, 1000.0
        self._live.learner.take = self._take = mock.Mock(wraps=self._live.learner.take)

    @property
    def outcome(self):
        """Why the latest command taught nothing, or None if it offered a lesson."""
        return self._take.call_args.args[0].reason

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
        with (
            mock.patch.object(satellite_stream, "now_s", self._clock),
            mock.patch.object(satellite, "now_s", self._clock),
        ):
            start_s, command = self._now_s, None
            for event in sorted([*shown, *sounds], key=_arrival_s):
                self._now_s = _arrival_s(event)
                if isinstance(event, Frame) or also_overheard:
                    self._step(event)
                if isinstance(event, Sound):
                    command = command or satellite.Command(self._household, heard_in)
                    command.hear(satellite_stream.Chunk(pcm(event.audio)))
                if event is sounds[-1]:
                    command.end()
                    command.settled.result(60)
                    name = command.announce()
            self._now_s = start_s + len(frames) / FPS
        return name

    def learn(self):
        """Return the samples that the commands so far have added."""
        return self._live.learner.evolve({})

    def _clock(self):
        return self._now_s

    def _step(self, event):
        with self._live.stepping():
            for room in self._live.rooms.values():
                room.step(event if room is self.room else Tick(event.at_s))


def _arrival_s(event):
    return event.at_s + len(getattr(event, "audio", ())) / SAMPLE_RATE_HZ


def two_seconds(scene):
    """Cut a clip down to the two seconds of its speech that are loudest, with a margin."""
    power = np.square(scene.lasting(max(scene.duration_s, 2.4)).audio)
    by_frame = power.reshape(-1, SAMPLE_RATE_HZ // FPS).mean(axis=1)
    first = int(np.convolve(np.sqrt(by_frame), np.ones(2 * FPS), "valid").argmax())
    return scene.after(max(first / FPS - 0.2, 0)).lasting(2.4)
