"""Eigenfaces, matched by distance (the audio-visual thesis, chapter 5)."""

from functools import partial

import cv2
import numpy as np
from sklearn.decomposition import PCA

from kinfolk.lab.methods.framing import FRAMINGS, Framing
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


def grey_face(side_px: int, framing: Framing, specimen: Specimen) -> Array:
    """Return the pixels in a row, with the level and the contrast taken out."""
    grey = cv2.cvtColor(framing(specimen.face), cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey, (side_px, side_px), interpolation=cv2.INTER_AREA)
    pixels = small.ravel().astype(np.float32)
    return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1e-6) / side_px)


def nearest(rows: Array, owners: Array, means: bool) -> "partial[Array]":
    """Return what scores a row by its distance from each owner's nearest row, or from the mean."""
    own = [rows[owners == owner] for owner in np.unique(owners)]
    return partial(_closeness, [r.mean(axis=0, keepdims=True) for r in own] if means else own)


def train(side_px: int, framing: Framing, means: bool, enrolled: Enrolled) -> Scorer:
    """The thesis's chapter matches a person's mean face, and its appendix the nearest face."""
    face = partial(grey_face, side_px, framing)
    faces, owners = enrolled.rows(face)
    space = PCA().fit(faces)
    closeness = nearest(space.transform(faces), owners, means)
    return lambda specimen: closeness(space.transform([face(specimen)]))


def _closeness(own: list[Array], row: Array) -> Array:
    return np.array([-np.linalg.norm(rows - row, axis=1).min() for rows in own])


def _candidates(_: Bench) -> Candidates:
    return {
        f"{name} at {side} × {side}, {match} face": partial(train, side, framing, match == "mean")
        for side in (25, 50, 150)
        for name, framing in FRAMINGS.items()
        for match in ("mean", "nearest")
    }


EIGENFACES = Method("eigenfaces", "audio-visual", FACE, _candidates, "97.2%")
