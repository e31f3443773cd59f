"""Constructed people for tests that run without KINFOLK_DATA. Files are made once and cached.

Nothing in a take (counted from 0) was in the enrollment folder. Copy a file before changing it.
"""

import hashlib
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from kinfolk import demo
from kinfolk.demo import cast
from kinfolk.demo.packages import building
from kinfolk.demo.studio import ENROLLED_PORTRAITS, Studio, write_recording
from kinfolk.embeddings.cache import ModelCache
from kinfolk.embeddings.downloads import YUNET
from kinfolk.embeddings.yunet import YuNet

MEMBERS = tuple(actor.name for actor in cast.MEMBERS)
STRANGERS = tuple(actor.name for actor in cast.STRANGERS)

_ACTORS = {actor.name: actor for actor in cast.MEMBERS + cast.STRANGERS}
_CODE = Path(demo.__file__).parent
_CACHE = _CODE.parent.parent / ".cache"
_RECIPE = b"".join((_CODE / name).read_bytes() for name in ("cast.py", "puppet.py", "studio.py"))
_MADE = _CACHE / "samples" / hashlib.sha256(_RECIPE).hexdigest()[:8]


def enrollment(name):
    """A folder with photo-1.jpg to photo-5.jpg, and about 30 s of speech in voice.wav."""
    folder = _MADE / name
    if not folder.exists():
        with building(folder) as draft:
            _studio().enrollment(_ACTORS[name], draft)
    return folder


def picture(name, take=0):
    """BGR pixels, 480 × 360. There are five takes."""
    return _studio().cast.portrait(_ACTORS[name], ENROLLED_PORTRAITS + take)


def speech(name, take=0, seconds=4):
    """At least that much speech (up to 20 s), with half a second of silence at each end."""
    return _studio().cast.remark(_ACTORS[name], take, seconds)


def photo(name, take=0):
    return _made(f"{name}-{take}.jpg", lambda path: cv2.imwrite(str(path), picture(name, take)))


def recording(name, take=0, seconds=4):
    file = f"{name}-{take}-{seconds}s.wav"
    return _made(file, lambda path: write_recording(path, speech(name, take, seconds)))


def video(name, take=0, seconds=4, *, voice=None, talking=True):
    """A moving, blinking face whose mouth follows the sound, which may be another's `voice`.

    With `talking=False` the mouth stays shut, and there is silence unless `voice` is given.
    """

    def write(path):
        audio = speech(voice or name, take, seconds)
        mouthing = audio if talking else np.zeros_like(audio)
        frames = _studio().frames(_ACTORS[name], mouthing, take)
        write_recording(path, audio if voice else mouthing, frames)

    return _made(f"{name}-{take}-{seconds}s-{voice or 'own'}-{talking}.mkv", write)


@cache
def _studio():
    (network,) = ModelCache(_CACHE / "models", _CACHE).defer([YUNET])
    return Studio(cast.Cast(_CACHE / "samples"), YuNet(network))


def _made(file, write):
    folder = _MADE / file.replace(".", "-")
    if not folder.exists():
        with building(folder) as draft:
            write(draft / file)
    return folder / file
