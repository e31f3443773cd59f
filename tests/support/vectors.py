"""Made-up people as embeddings, and encounters with them, for testing decisions directly."""

from itertools import count

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.lab.given_lips import GivenLips
from kinfolk.values import (
    SAMPLE_RATE_HZ,
    Box,
    Clip,
    Crop,
    Encounter,
    Look,
    Reference,
    Track,
    Utterance,
)
from kinfolk.words import Modality, Origin

SIZE = 128
FACE, VOICE = Modality
CALIBRATIONS = dict.fromkeys(Modality, Calibration(name_similarity=0.5, same_similarity=0.3))
SOURCES = {FACE: "camera", VOICE: "microphone"}
CROP = Crop(np.zeros((4, 4, 3), np.uint8), np.zeros((5, 2), np.float32))
CLIP = Clip(np.zeros(3 * SAMPLE_RATE_HZ, np.float32))


class World:
    """People are directions. A sample lies at a chosen cosine to its person's direction."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.directions = {}
        self.ids = count(1)

    def near(self, direction, cosine):
        aside = self.rng.normal(size=SIZE)
        aside = unit(aside - aside @ direction * direction)
        return unit(cosine * direction + np.sqrt(1 - cosine**2) * aside)

    def direction(self, name, modality):
        return self.directions.setdefault((name, modality), unit(self.rng.normal(size=SIZE)))

    def resemble(self, name, model, cosine, modalities=Modality):
        for modality in modalities:
            self.directions[name, modality] = self.near(self.direction(model, modality), cosine)

    def sample(self, name, modality, cosine=0.85):
        return self.near(self.direction(name, modality), cosine)

    def references(self, name, samples=5, modalities=Modality, origin=Origin.ENROLLED):
        return [
            Reference(next(self.ids), name, modality, origin, self.sample(name, modality)[None])
            for modality in modalities
            for _ in range(samples)
        ]

    def galleries(self, *names):
        return fit([reference for name in names for reference in self.references(name)])

    def track(self, name, cosine=0.85, flaws=(), alive=True):
        box = Box(0, 0, 100, 100)
        look = Look(0, box, CROP, self.sample(name, FACE, cosine), frozenset(flaws))
        return Track(next(self.ids), 0, 3, box, (look,), alive)

    def utterance(self, name, cosine=0.85, flaws=()):
        return Utterance(0, 3, CLIP, self.sample(name, VOICE, cosine), frozenset(flaws))


def fit(references, rejections=()):
    return Galleries.fit(references, rejections, CALIBRATIONS)


def encounter(utterance, talking=(), silent=()):
    seen = {t.id: (3.0, 6.0) for t in talking} | {t.id: (-2.0, -3.0) for t in silent}
    return Encounter("home", (*talking, *silent), utterance, GivenLips(seen))
