"""What following bodies and finding screens adds to the pipeline's CPU time."""

import math
import time
from dataclasses import replace

import av
import numpy as np

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.daemon.room import LINGER_S
from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.scenarios.composition import compose
from kinfolk.lab.scenarios.scenario import Scene
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Frame
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.pixels import VideoPixels
from kinfolk.settings import DEFAULT_ROOM, Settings
from kinfolk.sources.live.children.pace import Attention, Pace

_WARM_UP_S = 5.0


def presence_cost(scene: Scene, networks: Networks) -> tuple[float, float]:
    """Return the share of a core without bodies and with them.

    The two take turns at each frame, so that a busy machine slows both alike.
    """
    if scene.seconds <= _WARM_UP_S or not any(clip.is_seen for clip in scene.clips):
        raise BadInputError(f"{scene.name!r} must show clips for more than {_WARM_UP_S:.0f} s.")
    if networks.person_detector:  # Its first use loads it.
        networks.person_detector.detect(np.zeros((64, 64, 3), np.uint8))
    without, with_bodies = rooms = [_TimedRoom(networks, follows) for follows in (False, True)]
    for event in compose(scene, 0):
        if isinstance(event, Frame):
            picture = av.VideoFrame.from_ndarray(event.pixels.bgr(), "bgr24")
            frame = Frame(event.at_s, VideoPixels(picture.reformat(format="yuv420p")))
            rooms.reverse()
            for room in rooms:
                room.see(frame)
    timed_s = scene.seconds - _WARM_UP_S
    return without.cpu_s / timed_s, with_bodies.cpu_s / timed_s


class _TimedRoom:
    """A bare pipeline, which gets a third of the frames while no face is in view.

    The daemon also skims calm faces and dozes in a still room, so it takes fewer than this.
    """

    def __init__(self, networks: Networks, follows_bodies: bool) -> None:
        self.cpu_s = 0.0
        self._pipeline = Pipeline(
            Perception(networks, DEFAULT_ROOM, AvOffset.of_a_file()),
            Arbiter(Galleries.fit((), (), networks.calibrations)),
            {},
            parameters=replace(PipelineParameters.of(Settings()), follows_bodies=follows_bodies),
        )
        self._pace, self._face_seen_s = Pace(), -math.inf

    def see(self, frame: Frame) -> None:
        rests = frame.at_s - self._face_seen_s >= LINGER_S
        if not self._pace.admits(frame.at_s, Attention.REST if rests else Attention.WATCH):
            return
        began_s = time.process_time()
        if self._pipeline.step(frame).faces:
            self._face_seen_s = frame.at_s
        if frame.at_s >= _WARM_UP_S:
            self.cpu_s += time.process_time() - began_s
