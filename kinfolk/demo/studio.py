"""Writes the cast's photos, recordings and videos, as files like anyone's own."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from kinfolk.demo.cast import HEIGHT_PX, WIDTH_PX, Actor, Cast
from kinfolk.demo.puppet import FRAME_SAMPLES, FRAMES_A_SECOND, animate
from kinfolk.embeddings.interface import FaceDetector
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Picture

ENROLLED_PORTRAITS = 5
"""The other five are kept for scenes, so that nobody is recognised from their own photo."""


class Studio:
    def __init__(self, cast: Cast, faces: FaceDetector) -> None:
        self.cast = cast
        self._faces = faces

    def enrollment(self, actor: Actor, folder: Path) -> None:
        """Fill a folder with photos and one recording."""
        for number in range(ENROLLED_PORTRAITS):
            cv2.imwrite(str(folder / f"photo-{number + 1}.jpg"), self.cast.portrait(actor, number))
        write_recording(folder / "voice.wav", self.cast.introduction(actor))

    def frames(self, actor: Actor, mouthing: Audio, take: int) -> Iterator[Picture]:
        portrait = self.cast.portrait(actor, ENROLLED_PORTRAITS + take % ENROLLED_PORTRAITS)
        return animate(portrait, mouthing, self._faces, take)


def write_recording(path: Path, audio: Audio, frames: Iterator[Picture] | None = None) -> None:
    """Write sound alone to a .wav file, or with frames to a .mkv file."""
    with av.open(str(path), "w") as file:
        sound = file.add_stream("pcm_s16le", SAMPLE_RATE_HZ, layout="mono")
        if frames:
            options = {"preset": "ultrafast", "crf": "18", "threads": "1"}
            video = file.add_stream("libx264", FRAMES_A_SECOND, options)
            video.codec_context.width, video.codec_context.height = WIDTH_PX, HEIGHT_PX
        for start in range(0, len(audio), FRAME_SAMPLES):
            samples = np.ascontiguousarray(audio[np.newaxis, start : start + FRAME_SAMPLES])
            block = av.AudioFrame.from_ndarray(samples, "flt", "mono")
            block.sample_rate, block.pts = SAMPLE_RATE_HZ, start
            file.mux(sound.encode(block))
            if frames:
                frame = av.VideoFrame.from_ndarray(next(frames), "bgr24")
                frame.pts = start // FRAME_SAMPLES
                file.mux(video.encode(frame))
        file.mux(sound.encode() + (video.encode() if frames else []))
