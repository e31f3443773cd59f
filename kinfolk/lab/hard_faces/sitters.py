"""People's photos as looks: some to enroll, and some that are hard to recognise."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from kinfolk.arbiter.recognition.prominence import prominence
from kinfolk.embeddings.interface import Networks
from kinfolk.lab import degrade
from kinfolk.lab.corpus.households import ENROLLED_FACES, as_references
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.media import open_path
from kinfolk.sensing.vision.face_quality import examine, look_at, take_look
from kinfolk.sensing.vision.geometry import cut, scaled, side, whole
from kinfolk.sources.files.media import Photo
from kinfolk.values import Look, Picture, Reference

SMALL_PX, NIGHT_PX, NIGHT_LIGHT = 22, 56, 0.25

Change: TypeAlias = Callable[[Picture, float, np.random.Generator], tuple[Picture, float]]
"""From a picture and its face's size to another picture and its scale."""


@dataclass(frozen=True, eq=False)
class Sighting:
    look: Look | None
    """None if the face was not found."""
    companions: Sequence[Look]
    """Looks at the same person, each of which may come before it on a constructed track."""


@dataclass(frozen=True, eq=False)
class Sitter:
    name: str
    references: Sequence[Reference]
    later: Sequence[Sighting]


def small(picture: Picture, face_px: float, rng: np.random.Generator) -> tuple[Picture, float]:
    scale = SMALL_PX / face_px
    return degrade.sensor_noise(cut(picture, whole(picture), scale), rng), scale


def at_night(picture: Picture, face_px: float, rng: np.random.Generator) -> tuple[Picture, float]:
    """The red channel stands in for infrared."""
    scale = NIGHT_PX / face_px
    red = degrade.dim(cut(picture, whole(picture), scale)[..., 2], rng, NIGHT_LIGHT)
    return np.asarray(cv2.cvtColor(red, cv2.COLOR_GRAY2BGR), np.uint8), scale


def read_sitters(
    person: Person, networks: Networks, changes: Sequence[Change] = ()
) -> list[Sitter]:
    """Return the person with their later photos as they are, and then under each change."""
    pictures = list(map(_picture, person.files))
    looks = [_main_look(picture, networks) for picture in pictures]
    first = min(ENROLLED_FACES, (len(looks) + 1) // 2)
    enrolled = list(filter(None, looks[:first]))
    rows = (np.array([x.embedding, *networks.embed_simulated(x.crop)]) for x in enrolled)
    references = as_references(person.name, map(Take, rows))
    references = [replace(r, profile=x.profile) for r, x in zip(references, enrolled, strict=True)]
    later = [Sighting(look, enrolled) for look in looks[first:]]
    sitters = [Sitter(person.name, references, later)]
    rng = np.random.default_rng(zlib.crc32(ascii(person.name).encode()))
    for change in changes:
        changed = [
            Sighting(_changed(picture, look, change, networks, rng), [look])
            for picture, look in zip(pictures[first:], looks[first:], strict=True)
            if look
        ]
        sitters.append(Sitter(person.name, references, changed))
    return sitters


def _picture(path: Path) -> Picture:
    with open_path(path) as media:
        return media.picture if isinstance(media, Photo) else np.zeros((32, 32, 3), np.uint8)


def _main_look(picture: Picture, networks: Networks) -> Look | None:
    looks = look_at(picture, networks)
    return max(looks, key=lambda look: prominence(look.box, *picture.shape[:2]), default=None)


def _changed(
    picture: Picture, look: Look, change: Change, networks: Networks, rng: np.random.Generator
) -> Look | None:
    picture, scale = change(picture, side(look.box), rng)
    face = examine(picture, networks, scaled(look.box, scale))
    return take_look(picture, networks, face, 0.0) if face else None
