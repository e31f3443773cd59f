"""A household for the benchmark, and what it costs to embed and to fit."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import ortho_group

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.errors import BadInputError
from kinfolk.household.household import Household
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.reading import read_looks, read_speech
from kinfolk.values import SAMPLE_RATE_HZ, Capture, Clip, Crop, Reference
from kinfolk.words import Modality

PEOPLE = 15
PHOTOS = 5
SPEECH_S = 25
_CLIPS = 8


def enroll(household: Household, people: Sequence[Person]) -> Iterator[Figure]:
    """Enroll each from the first half of their clips. Speech repeats if there is too little."""
    networks = household.networks
    spent_s = 0.0
    for person in people:
        files = person.files[: (len(person.files) + 1) // 2]
        crops = [look.crop for file in files for look in read_looks(file, networks)[:1]]
        speech = np.concatenate([read_speech(file, networks).audio for file in files])
        if not (crops and len(speech)):
            raise BadInputError(f"{person.name} has no video with a face and speech.")
        media: list[Crop | Clip] = [crops[n % len(crops)] for n in range(PHOTOS)]
        media += map(Clip, np.split(np.resize(speech, SPEECH_S * SAMPLE_RATE_HZ), _CLIPS))
        start_s = time.process_time()
        household.add(person.name, [Capture(m, networks.embed(m), "benchmark") for m in media])
        spent_s += time.process_time() - start_s
    references = household.references()
    refit_s = _fit_s(household, references)
    yield Figure(f"{len(people)} people: embed, store and train", spent_s + refit_s, "CPU s")
    yield Figure(f"{len(people)} people: refit alone", refit_s, "CPU s")
    crowd = _multiplied(references, 10)
    yield Figure(f"{10 * len(people)} people: refit alone", _fit_s(household, crowd), "CPU s")
    for count, known in ((len(people), references), (10 * len(people), crowd)):
        galleries = Galleries.fit(known, (), networks.calibrations)
        start_s = time.process_time()
        for reference in references:
            galleries.judge_embedding(reference.modality, reference.embeddings[0], 2.0)
        each_s = (time.process_time() - start_s) / len(references)
        yield Figure(f"{count} people: one verdict", 1000 * each_s, "CPU ms")


def _fit_s(household: Household, references: Sequence[Reference]) -> float:
    start_s = time.process_time()
    Galleries.fit(references, (), household.networks.calibrations)
    return time.process_time() - start_s


def _multiplied(references: Sequence[Reference], times: int) -> list[Reference]:
    """Make more people by turning the real ones' embeddings in seeded directions."""
    crowd = []
    for modality in Modality:
        own = [reference for reference in references if reference.modality is modality]
        for copy in range(times):
            turn = ortho_group.rvs(own[0].embeddings.shape[1], random_state=copy).astype(np.float32)
            crowd += [
                replace(r, person_id=f"{r.person_id}-{copy}", embeddings=r.embeddings @ turn)
                for r in own
            ]
    return crowd
