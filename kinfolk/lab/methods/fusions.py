"""Four ways to fuse eigenfaces with MFCCs (the audio-visual thesis, chapter 5).

The thesis verifies a claimed name. Here nobody claims one, so AND needs both experts to choose
the same person and is as sure as the less sure, and OR follows the surer.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from kinfolk.lab.methods.eigenfaces import EIGENFACES, grey_face, nearest
from kinfolk.lab.methods.framing import FRAMINGS, Framing
from kinfolk.lab.methods.gmm import GMM, cepstra
from kinfolk.lab.methods.interface import (
    BOTH,
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
    Tuned,
    only,
)

Rule = Callable[[Array, Array], Array]
"""From the experts' confidences, a row each, and their accuracies to the fused scores."""


def both(confidences: Array, _: Array) -> Array:
    face, voice = confidences.argmax(axis=1)
    score = confidences[:, face].min() if face == voice else -np.inf
    return only(face, score, confidences.shape[1])


def either(confidences: Array, _: Array) -> Array:
    return np.asarray(confidences.max(axis=0))


def weighted(confidences: Array, accuracies: Array) -> Array:
    return np.asarray(np.average(confidences, axis=0, weights=accuracies + 1e-9))


def train_late(rule: Rule, experts: list[Tuned], enrolled: Enrolled) -> Scorer:
    scorers = [(expert.train(enrolled), expert.confidence) for expert in experts]
    accuracies = np.array([expert.accuracy for expert in experts])
    return lambda specimen: rule(
        np.array([confidence(score(specimen)) for score, confidence in scorers]), accuracies
    )


def train_features(face_share: float, framing: Framing, means: bool, enrolled: Enrolled) -> Scorer:
    """Join a face's eigenface weights to the mean and spread of 20 MFCCs, as one vector."""

    def voice(specimen: Specimen) -> Array:
        frames = cepstra(specimen)[:, :20]
        return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])

    face = partial(grey_face, 25, framing)
    (faces, owners), (voices, _) = enrolled.rows(face), enrolled.rows(voice)
    space, scaler = PCA().fit(faces), StandardScaler().fit(voices)
    face_scale = np.sqrt(face_share / (space.explained_variance_.sum() + 1e-9))
    voice_scale = np.sqrt((1 - face_share) / voices.shape[1])

    def join(faces: Array, voices: Array) -> Array:
        return np.hstack(
            [space.transform(faces) * face_scale, scaler.transform(voices) * voice_scale]
        )

    closeness = nearest(join(faces, voices), owners, means)
    return lambda specimen: closeness(join(face(specimen)[None], voice(specimen)[None]))


def _late(rule: Rule, bench: Bench) -> Candidates:
    face, voice = bench.tuned(EIGENFACES), bench.tuned(GMM)
    return {f"{face.setting}; {voice.setting}": partial(train_late, rule, [face, voice])}


def _features(_: Bench) -> Candidates:
    return {
        f"face share {share}, {name}, {match}": partial(
            train_features, share, framing, match == "mean"
        )
        for share in (0.5, 0.25, 0.75)
        for name, framing in FRAMINGS.items()
        for match in ("mean", "nearest")
    }


METHODS = (
    Method("feature-fusion", "audio-visual", BOTH, _features, "86.6%"),
    Method("and-fusion", "audio-visual", BOTH, partial(_late, both), "97.2%"),
    Method("or-fusion", "audio-visual", BOTH, partial(_late, either), "98.3%"),
    Method("score-fusion", "audio-visual", BOTH, partial(_late, weighted), "98.7%"),
)
