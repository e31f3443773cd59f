"""Everything that one corpus can measure."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from kinfolk.arbiter.recognition.scoring import CALIBRATED_PEOPLE
from kinfolk.errors import BadInputError
from kinfolk.lab.corpus.households import draw
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.subjects import Life
from kinfolk.lab.corpus.takes import Takes
from kinfolk.lab.evaluation.ageing import grow_older
from kinfolk.lab.evaluation.cast import cast
from kinfolk.lab.evaluation.learning import Course, live_through
from kinfolk.lab.evaluation.recognition import Recognition, as_recorded, recognise
from kinfolk.lab.evaluation.rules import Rule
from kinfolk.lab.evaluation.scores import ROC_ACCEPTED, Figures
from kinfolk.words import Modality

Progress: TypeAlias = Callable[[Sequence[Any], str], Iterable[Any]]


@dataclass(frozen=True)
class Plan:
    households: int
    months: int
    turns: int
    """The most utterances of one conversation."""
    seed: int


@dataclass(frozen=True)
class Evaluation:
    plan: Plan
    people: int
    notes: Sequence[str]
    recognition: Sequence[Recognition]
    learning: Sequence[Course]
    ageing: Mapping[Rule, Figures]
    roc_strangers_accepted: Sequence[float] = tuple(ROC_ACCEPTED)


def evaluate(
    people: Sequence[Person], lives: Sequence[Life], takes: Takes, plan: Plan, progress: Progress
) -> Evaluation:
    calibrations = takes.networks.calibrations
    recognition: list[Recognition] = []
    for modality in Modality:
        subjects = [
            as_recorded(p, takes, modality) for p in progress(people, f"Reading {modality}s")
        ]
        recognition += recognise(modality, [(subjects, calibrations[modality])], _rng(plan))
    if not recognition:
        raise BadInputError(
            "No household can be drawn. It takes two people's photos or recordings, and two "
            "files of one of them."
        )
    notes = [f"Skipped: {error}" for error in takes.skipped.values()]

    learning = _learn(people, takes, plan, progress) if _has_both(recognition) else []
    if learning:
        notes += [
            "Encounters and changed conditions are constructed. The talking check is simulated, "
            "with the evidence that the real one gave on lively talk.",
            "Far-field sound uses real rooms and noises."
            if takes.real_rooms
            else "Far-field sound uses simulated rooms. "
            "Put folders called rooms and noise beside the corpus to use real ones.",
        ]
    else:
        notes.append("Learning was not measured: it takes three videos each of two people.")

    ageing: Mapping[Rule, Figures] = {}
    if lives:
        children, face = [life.as_child() for life in lives], calibrations[Modality.FACE]
        recognition += recognise("child's face", [(children, face)], _rng(plan))
        ageing = grow_older(lives, face, _rng(plan))
        notes.append(
            "Ageing uses real faces, taught by a made-up voice that is always sure. SFace's "
            "thresholds were fitted on FG-NET: `lab calibrate` checks children on other people."
        )
    return Evaluation(plan, len(people), notes, recognition, learning, ageing)


def _has_both(recognition: Sequence[Recognition]) -> bool:
    return len({result.subject for result in recognition}) == len(Modality)


def _learn(people: Sequence[Person], takes: Takes, plan: Plan, progress: Progress) -> list[Course]:
    everyone = (cast(person, takes) for person in progress(people, "Changing looks and rooms"))
    actors = [actor for actor in everyone if actor.shots]
    candidates = [actor for actor in actors if actor.may_enroll]
    if not (size := min(CALIBRATED_PEOPLE, len(candidates), len(actors) // 2)):
        return []
    rng = _rng(plan)
    households = list(islice(draw(candidates, size, rng), plan.households))
    living = progress(households, f"Living through {plan.months} months")
    return live_through(living, actors, takes.networks.calibrations, plan.months, plan.turns, rng)


def _rng(plan: Plan) -> np.random.Generator:
    return np.random.default_rng(plan.seed)
