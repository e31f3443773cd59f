"""Real faces growing older, taught by a voice that is made up and always sure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.lab.corpus.households import as_references
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.subjects import Life
from kinfolk.lab.corpus.takes import PIECE_S, Take
from kinfolk.lab.evaluation.encounters import Staged, encounter_of, lips_of
from kinfolk.lab.evaluation.rules import Learner, Rule
from kinfolk.lab.evaluation.scores import Figures, Mark, mark
from kinfolk.lab.given_lips import Mouthing
from kinfolk.words import Modality

ENROLLED_PHOTOS = 3
_VOICE_SIZE = 32


def grow_older(
    lives: Sequence[Life], calibration: Calibration, rng: np.random.Generator
) -> Mapping[Rule, Figures]:
    """Enroll each person alone from their youngest photos, and meet the others in order.

    Each photo is judged before it can be learned. Everyone else is a stranger at the end.
    """
    calibrations = {Modality.FACE: calibration, Modality.VOICE: Calibration(0.5, 0.3)}
    marks: dict[Rule, list[Mark]] = {Rule.NONE: [], Rule.KINFOLK: []}
    for life in lives:
        voice = Take(unit(rng.normal(size=(1, _VOICE_SIZE))), PIECE_S)
        references = as_references(life.name, [*life.takes[:ENROLLED_PHOTOS], voice])
        strangers = [(o.name, take) for o in lives if o is not life for take in o.takes]
        for rule in marks:
            learner = Learner(rule, Galleries.fit(references, (), calibrations))
            for number, photo in enumerate(life.takes[ENROLLED_PHOTOS:]):
                marks[rule] += mark(learner.galleries.fitted[Modality.FACE], [(life.name, photo)])
                aside = 0.7 * unit(rng.normal(size=_VOICE_SIZE))
                speech = replace(voice, embeddings=unit(voice.embeddings + aside))
                truth = dict.fromkeys(Modality, life.name)
                lips = lips_of(Mouthing.SPEAKER, Condition.CLEAN, speech, rng)
                learner.live([Staged(encounter_of(number, [photo], speech, lips, number), truth)])
            marks[rule] += mark(learner.galleries.fitted[Modality.FACE], strangers)
    return {rule: Figures.of(own) for rule, own in marks.items()}
