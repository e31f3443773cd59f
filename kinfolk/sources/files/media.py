"""Opening a user's file as what its contents are, whatever it is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile, open_contents
from kinfolk.sensing.events import Sound
from kinfolk.sources.files.photos import Photo, read_photo
from kinfolk.values import Audio

if TYPE_CHECKING:  # A photo is read without importing FFmpeg.
    from kinfolk.sources.files.recordings import Recording

__all__ = ["Photo", "open_media", "read_sound", "within_memory"]


@contextmanager
def open_media(file: MediaFile) -> Iterator["Photo | Recording"]:
    """Raise BadInputError, naming the file and the cause, if it is neither or memory runs out."""
    with within_memory(file.name), open_contents(file) as contents:
        if not contents.read(1):
            raise BadInputError(f"{file.name} is empty. Copy or record it again.")
        if photo := read_photo(contents, file.name):
            yield photo
        else:
            from kinfolk.sources.files.recordings import open_recording

            contents.seek(0)
            with open_recording(contents, file.name) as recording:
                yield recording


@contextmanager
def within_memory(name: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
            raise
        raise BadInputError(
            f"{name} needs more memory than this machine has free. Save a smaller copy."
        ) from error


def read_sound(path: Path) -> Audio:
    """Return all the sound of a short file at once."""
    with open_media(MediaFile(str(path), path)) as media:
        events = () if isinstance(media, Photo) else media.events()
        parts = [event.audio for event in events if isinstance(event, Sound)]
    if not parts:
        raise BadInputError(f"{path} has no sound.")
    return np.concatenate(parts)
