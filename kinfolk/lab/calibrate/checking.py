"""How a calibration does on people whom it was not fitted on."""

from collections.abc import Mapping, Sequence

import numpy as np

from kinfolk.errors import BadInputError
from kinfolk.lab.calibrate.fitting import fit_people
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.subjects import COMMAND_S, Life, through_a_poor_microphone
from kinfolk.lab.corpus.takes import Takes
from kinfolk.lab.evaluation.recognition import Recognition, as_recorded, recognise
from kinfolk.words import Modality


def cross_check(
    corpora: Mapping[str, Sequence[Person]],
    lives: Sequence[Life],
    takes: Takes,
    modality: Modality,
    children: Sequence[Person] = (),
) -> list[Recognition]:
    """Fit on every second person and try the others, both ways round. Too few give no result."""
    try:
        calibrations = [
            fit_people(
                [c[half::2] for c in corpora.values()],
                takes,
                modality,
                lives[half::2],
                children[half::2],
            )
            for half in (0, 1)
        ]
    except BadInputError:
        return []
    tried = {name: [as_recorded(p, takes, modality) for p in c] for name, c in corpora.items()}
    tried["children"] = [life.as_child() for life in lives]
    tried["children"] += [as_recorded(child, takes, modality) for child in children]
    for name, people in {**corpora, "children": children}.items():
        if modality is Modality.VOICE and all(person.may_enroll for person in people):
            poorly = [through_a_poor_microphone(p, takes, (COMMAND_S,)) for p in people]
            tried[f"{name}, poor microphone"] = poorly
    results: list[Recognition] = []
    for name, subjects in tried.items():
        folds = [(subjects[1::2], calibrations[0]), (subjects[::2], calibrations[1])]
        results += recognise(name, folds, np.random.default_rng(0))
    return results
