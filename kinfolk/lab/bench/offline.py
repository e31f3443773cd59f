"""A live room fed with decoded frames at full speed: its CPU, and a whole day's memory."""

import os
import time
from collections.abc import Iterator, Sequence

from kinfolk.daemon.runner import Runner
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.household.household import Household
from kinfolk.lab.bench import usage
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment, Scene, decoded, events

TALK_S_AN_HOUR = 300


class _Feeder:
    def __init__(self, household: Household) -> None:
        self.runner = Runner(household, SensorControl(household.store))
        self.at_s = 0.0

    def play(self, scene: Scene, seconds: float = 0) -> None:
        """Play the scene once, or in a loop for so long."""
        (room,) = self.runner.rooms.values()
        end_s = self.at_s + seconds
        while True:
            for event in events(scene, self.at_s):
                room.step(event)
            self.at_s += len(scene) / FRAMES_PER_S
            if self.at_s >= end_s:
                return


def pipeline_cost(household: Household, name: str, moments: Sequence[Moment]) -> Iterator[Figure]:
    feeder, scene = _Feeder(household), decoded(moments)
    feeder.play(scene)
    start_s, from_s = time.process_time(), feeder.at_s
    feeder.play(scene, 40)
    share = (time.process_time() - start_s) / (feeder.at_s - from_s)
    yield Figure(f"{name}: CPU of the pipeline at full speed", 100 * share, "% of a core")


def soak(
    household: Household, empty: Sequence[Moment], visits: Sequence[Sequence[Moment]], hours: int
) -> Iterator[Figure]:
    """Each hour, members and visitors talk for five minutes, and then the room is empty."""
    feeder, room, scenes = _Feeder(household), decoded(empty), list(map(decoded, visits))
    sizes_mb, descriptors = [], []
    for hour in range(1, hours + 1):
        for scene in scenes:
            feeder.play(scene, TALK_S_AN_HOUR / len(scenes))
            feeder.runner.learning.learn()
        feeder.play(room, hour * 3600 - feeder.at_s)
        sizes_mb.append(usage.resident_mb(os.getpid()))
        descriptors.append(len(os.listdir("/proc/self/fd")))  # noqa: PTH208
    span = f"from hour 1 to hour {hours} of replay"
    yield Figure(f"growth of memory {span}", sizes_mb[-1] - sizes_mb[0], "MB")
    yield Figure("growth of memory in the second half", sizes_mb[-1] - sizes_mb[hours // 2], "MB")
    yield Figure(f"growth of open files {span}", descriptors[-1] - descriptors[0], "files")
