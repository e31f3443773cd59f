"""The lab's short cuts for files and for sound that is all in memory."""

from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.daemon.satellite_stream import Chunk, parts_in
from kinfolk.embeddings.interface import Networks, Vad
from kinfolk.files import MediaFile
from kinfolk.pipeline.turns import as_command
from kinfolk.sensing.audio.segmenter import Segment, Segmenter
from kinfolk.sensing.commands import VoiceCommand
from kinfolk.sensing.events import Sound
from kinfolk.sources.files.media import Photo, open_media
from kinfolk.sources.files.recordings import Recording
from kinfolk.values import Audio


def open_path(path: Path) -> AbstractContextManager[Photo | Recording]:
    return open_media(MediaFile(str(path), path))


def segments_in(sound: Sound, vad: Vad) -> list[Segment]:
    segmenter = Segmenter(vad)
    return segmenter.hear(sound) + segmenter.finish()


def pcm_of(audio: Audio) -> bytes:
    """Return 16-bit samples, as a satellite sends them."""
    return np.asarray(audio.clip(-1, 1) * 32_767, "<i2").tobytes()


def command_of(chunk: Chunk, networks: Networks, galleries: Galleries) -> VoiceCommand | None:
    """Return what the daemon makes of a satellite's whole stream, if it holds speech."""
    parts = parts_in(chunk, networks)
    return as_command(parts, galleries) if parts else None
