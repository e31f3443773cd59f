"""Kinfolk's own decision, as the daemon makes it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kinfolk.arbiter.recognition.fusion import main_person
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.scoring import log_total
from kinfolk.embeddings.interface import Model, Networks
from kinfolk.lab.methods.interface import (
    BOTH,
    FACE,
    VOICE,
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
)
from kinfolk.lab.methods.remembering import remembered
from kinfolk.values import Capture, Reference, Vector, Verdict
from kinfolk.words import Modality, Origin

FAMILY = "kinfolk"


def model_of(networks: Networks, modality: Modality) -> Model[Any]:
    return networks.face_embedder if modality is Modality.FACE else networks.voice_embedder


@remembered
def _embedding(specimen: Specimen, modality: Modality, model: Model[Any]) -> Vector:
    return model.embed(specimen.media[modality])


def embedder(modality: Modality, model: Model[Any]) -> Callable[[Specimen], Vector]:
    return lambda specimen: _embedding(specimen, modality, model)


def train(models: dict[Modality, Model[Any]], enrolled: Enrolled) -> Scorer:
    references = [r for m, model in models.items() for r in _references(enrolled, m, model)]
    galleries = Galleries.fit(references, (), {m: model.calibration for m, model in models.items()})

    def judge(specimen: Specimen, modality: Modality) -> Verdict | None:
        if modality not in models:
            return None
        probe = _embedding(specimen, modality, models[modality])
        return galleries.judge(Capture(specimen.media[modality], probe, source=""))

    def score(specimen: Specimen) -> Array:
        odds = main_person(*(judge(specimen, modality) for modality in BOTH)).log_odds
        return np.array([odds[str(i)] - log_total(odds) for i in range(len(enrolled.members))])

    return score


def _references(enrolled: Enrolled, modality: Modality, model: Model[Any]) -> list[Reference]:
    return [
        Reference(
            0,
            str(member),
            modality,
            Origin.ENROLLED,
            _with_simulated(specimen, modality, model),
            specimen.voice.speech_s if modality is Modality.VOICE else 0.0,
        )
        for member, specimens in enumerate(enrolled.members)
        for specimen in specimens
    ]


@remembered
def _with_simulated(specimen: Specimen, modality: Modality, model: Model[Any]) -> Vector:
    copies = model.simulate(specimen.media[modality])
    return np.array([_embedding(specimen, modality, model), *map(model.embed, copies)])


def _kinfolk(modalities: tuple[Modality, ...], bench: Bench) -> Candidates:
    models = {modality: model_of(bench.networks, modality) for modality in modalities}
    return {" and ".join(model.key for model in models.values()): partial(train, models)}


METHODS = (
    Method("kinfolk-face", FAMILY, FACE, partial(_kinfolk, FACE)),
    Method("kinfolk-voice", FAMILY, VOICE, partial(_kinfolk, VOICE)),
    Method("kinfolk-fused", FAMILY, BOTH, partial(_kinfolk, BOTH)),
)
