"""The lab's short cuts for files and for sound that is all in memory."""

from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from kinfolk.embeddings.interface import Vad
from kinfolk.files import MediaFile
from kinfolk.sensing.audio.segmenter import Segment, Segmenter
from kinfolk.sensing.events import Sound
from kinfolk.sources.files.media import Photo, Recording, open_media
from kinfolk.values import Audio


def open_path(path: Path) -> AbstractContextManager[Photo | Recording]:
    return open_media(MediaFile(str(path), path))


def segments_in(sound: Sound, vad: Vad) -> list[Segment]:
    segmenter = Segmenter(vad)
    return segmenter.hear(sound) + segmenter.finish()


def pcm_of(audio: Audio) -> bytes:
    """Return 16-bit samples, as a satellite sends them."""
    return np.asarray(audio.clip(-1, 1) * 32_767, "<i2").tobytes()
