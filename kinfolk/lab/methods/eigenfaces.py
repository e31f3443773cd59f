"""Eigenfaces, matched to each person's mean face (the audio-visual thesis, chapter 5)."""

from functools import partial

import cv2
import numpy as np
from sklearn.decomposition import PCA

from kinfolk.embeddings.standard_face import standard_face
from kinfolk.lab.methods.interface import (
    FACE,
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
)


def grey_face(side_px: int, hair: bool, specimen: Specimen) -> Array:
    """Return the pixels in a row, with the level and the contrast taken out.

    The thesis takes the head with its hair, unaligned. The other choice is the aligned face alone.
    """
    picture = specimen.face.pixels if hair else standard_face(specimen.face)
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey, (side_px, side_px), interpolation=cv2.INTER_AREA)
    pixels = small.ravel().astype(np.float32)
    return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1e-6) / side_px)


def nearest_mean(rows: Array, owners: Array) -> "partial[Array]":
    """Return what scores a row by its distance from each owner's mean."""
    return partial(
        _closeness, np.array([rows[owners == o].mean(axis=0) for o in np.unique(owners)])
    )


def train(side_px: int, hair: bool, enrolled: Enrolled) -> Scorer:
    face = partial(grey_face, side_px, hair)
    faces, owners = enrolled.rows(face)
    space = PCA().fit(faces)
    closeness = nearest_mean(space.transform(faces), owners)
    return lambda specimen: closeness(space.transform([face(specimen)]))


def _closeness(means: Array, row: Array) -> Array:
    return np.asarray(-np.linalg.norm(means - row, axis=1))


def _candidates(_: Bench) -> Candidates:
    return {
        f"{side} × {side} pixels {'with' if hair else 'without'} hair": partial(train, side, hair)
        for side in (25, 50, 150)
        for hair in (True, False)
    }


EIGENFACES = Method("eigenfaces", "audio-visual", FACE, _candidates, "97.2%")
