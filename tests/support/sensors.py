"""A room's real sensors, with everything that they have delivered so far."""

import os
import time
from pathlib import Path

import numpy as np

from kinfolk.sensing.events import Frame, SensorChange, Sound
from kinfolk.settings import Room
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.sensors import Sensors
from kinfolk.values import SAMPLE_RATE_HZ


class Watched:
    def __init__(self, camera=None, microphone=None):
        self._inbox = Inbox()
        self.events = []
        camera, microphone = (source and str(source) for source in (camera, microphone))
        self.sensors = Sensors(Room(name="hall", camera=camera, microphone=microphone), self._inbox)

    def until(self, condition, within_s=60):
        deadline = time.monotonic() + within_s
        while not condition():
            assert time.monotonic() < deadline, f"gave up after {self.of(SensorChange)}"
            if arrived := self._inbox.get(0.05):
                self.events.append(arrived[1])

    def until_state(self, modality, state):
        """Return the change that put the sensor in that state."""
        self.until(lambda: [c.state for c in self.changes(modality)[-1:]] == [state])
        return self.changes(modality)[-1]

    def changes(self, modality):
        return [change for change in self.of(SensorChange) if change.modality is modality]

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def more_frames(self, count):
        before = len(self.of(Frame))
        self.until(lambda: len(self.of(Frame)) >= before + count)
        return self.of(Frame)[before:]

    def more_sound(self, length_s):
        before = len(self.of(Sound))
        self.until(lambda: len(joined(self.of(Sound)[before:])) >= length_s * SAMPLE_RATE_HZ)
        return joined(self.of(Sound)[before:])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.sensors.close()


def joined(sounds):
    return np.concatenate([[], *(sound.audio for sound in sounds)])


def pitch_hz(audio):
    return np.abs(np.fft.rfft(audio)).argmax() * SAMPLE_RATE_HZ / len(audio)


def capturing_children(parent=None):
    """Return the command line of each capturing child of a process, by its id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            parent_id = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            command = (folder / "cmdline").read_bytes().decode(errors="replace")
        except OSError:
            continue
        if parent_id == (parent or os.getpid()) and "live.children" in command:
            found[int(folder.name)] = command
    return found
