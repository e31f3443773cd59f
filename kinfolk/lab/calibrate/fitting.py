"""From labelled people to a Calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from kinfolk.arbiter.recognition.scoring import CALIBRATED_PEOPLE
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration, Gate, Weights
from kinfolk.errors import BadInputError
from kinfolk.lab.calibrate.cohorts import with_cohort
from kinfolk.lab.calibrate.directions import CHILD_DIRECTIONS, common_to, shared_directions
from kinfolk.lab.calibrate.trials import Trial, draw_trials
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.subjects import (
    WORD_S,
    Life,
    Probe,
    Subject,
    gather,
    through_a_poor_microphone,
)
from kinfolk.lab.corpus.takes import Takes
from kinfolk.lab.measures import equal_error_rate, threshold_at
from kinfolk.words import Modality

MIN_PEOPLE = 3


@dataclass(frozen=True)
class Aim:
    strangers_named: float
    """In the corpus where it is hardest."""
    strangers_leaning: float
    directions: int
    """How many effects of degrading a sample are removed."""
    strangers_alike: float
    """Those who reach `Calibration.name_similarity`."""
    learned_doubt: float = 0.0
    """Set so that, in `lab evaluate`, six months of learning keep near `strangers_named`."""


AIMS = {Modality.FACE: Aim(0.002, 0.15, 8, 0.002), Modality.VOICE: Aim(0.005, 0.1, 4, 0.008, 2.5)}
CHILDREN_NAMED = 0.005
CHILD_VOICES_NAMED, POORLY_HEARD_NAMED = 0.0045, 0.005
"""Among those whom the directions were fitted on. Others are named two to three times as often."""
STRANGERS_POSSIBLE = 0.4
CLEAN_TAKEN_FOR_POOR = 0.15


def fit_people(
    corpora: Sequence[Sequence[Person]],
    takes: Takes,
    modality: Modality,
    lives: Sequence[Life] = (),
    children: Sequence[Person] = (),
) -> Calibration:
    """Also hear through a poor microphone each corpus of voices in which everyone may enroll."""
    *adults, young = ([gather(p, takes, modality) for p in c] for c in (*corpora, children))
    whole = [c for c in (*corpora, children) if all(person.may_enroll for person in c)]
    voices = whole if modality is Modality.VOICE else []
    poorly_heard = [[through_a_poor_microphone(p, takes) for p in c] for c in voices]
    return fit(adults, modality, lives, young, poorly_heard)


def calibrate(
    people: Sequence[Person], takes: Takes, modality: Modality, projects: bool = True
) -> Calibration:
    """Fit the model that `takes` embeds with, on all of these people."""
    return fit(
        [[gather(person, takes, modality) for person in people]], modality, projects=projects
    )


def fit(
    corpora: Sequence[Sequence[Subject]],
    modality: Modality,
    lives: Sequence[Life] = (),
    children: Sequence[Subject] = (),
    poorly_heard: Sequence[Sequence[Subject]] = (),
    projects: bool = True,
) -> Calibration:
    """Strangers come from a member's own corpus, since sharing a room makes people alike.

    `children` are voices. They and the `poorly_heard` shape the log-odds and become cohorts,
    so that the gates, and so other people, do not pay for them. Unless it `projects`, no nuisance
    direction is removed.
    """
    for subjects in [*corpora, children] if children else corpora:
        if (found := _count_members(subjects)) < MIN_PEOPLE:
            raise BadInputError(
                f"Fitting needs {MIN_PEOPLE} people with a {modality} in two files or more, "
                f"and a corpus gave {found}. Add more people."
            )
    aim = AIMS[modality]
    everyone = [subject for subjects in corpora for subject in subjects]
    poorly_heard = [c for c in poorly_heard if _count_members(c) >= MIN_PEOPLE]
    others = [c for c in (children, *poorly_heard) if c]
    common = [d for c in corpora for d in common_to(c)] if modality is Modality.VOICE else []
    common += common_to(children, CHILD_DIRECTIONS) if children else []
    degraded = [*everyone, *(subject for subjects in others for subject in subjects)]
    draft = _plain_similarities(corpora, aim)
    if projects:
        shared = shared_directions(degraded, lives, aim.directions, common)
        draft = replace(draft, shared=shared, common=len(common))
    groups = [(list(draw_trials(c, draft)), aim.strangers_named) for c in corpora]
    if lives:
        young = [life.as_child() for life in lives]
        groups.append((list(draw_trials(young, draft)), CHILDREN_NAMED))
    tried = [trials for trials, _ in groups] + [list(draw_trials(c, draft)) for c in others]
    draft = replace(draft, weights=_weights(tried))
    gates = [_gates(trials, draft, share, aim.strangers_leaning) for trials, share in groups]
    named, sure, leaning, possible = (
        Gate(max(gate.confidence for gate in alike), max(gate.similarity for gate in alike))
        for alike in zip(*gates, strict=True)
    )
    draft = replace(draft, named=named, sure=sure, leaning=leaning, possible=possible)
    draft = replace(
        draft, poor_shared=_poor_shared(everyone, draft), learned_doubt=aim.learned_doubt
    )
    if children:
        draft = with_cohort(draft, [children], everyone, CHILD_VOICES_NAMED)
    if poorly_heard:
        draft = with_cohort(draft, poorly_heard, [*everyone, *children], POORLY_HEARD_NAMED)
    return draft


def _count_members(subjects: Sequence[Subject]) -> int:
    return sum(bool(subject.enrolled and subject.later) for subject in subjects)


def _plain_similarities(corpora: Sequence[Sequence[Subject]], aim: Aim) -> Calibration:
    """The thresholds on embeddings as the network gives them."""
    names, sames, repeats = [], [], []
    for subjects in corpora:
        # One take from each file, and of speech each length in turn.
        files = ((i, file) for i, subject in enumerate(subjects) for file in subject.later)
        takes = ((i, [p.take for p in file if _is_plain(p)]) for i, file in files)
        clean = [(i, own[n % len(own)]) for n, (i, own) in enumerate(takes) if own]
        clean += [(i, take) for i, s in enumerate(subjects) for take in s.enrolled]
        owners, rows = np.array([i for i, _ in clean]), np.array([t.embedding for _, t in clean])
        members = np.array([i for i, subject in enumerate(subjects) if subject.enrolled])
        means = unit(np.array([rows[owners == i].mean(axis=0) for i in members]))
        to_means = (rows @ means.T)[owners[:, None] != members]
        names.append(threshold_at(to_means, aim.strangers_alike / CALIBRATED_PEOPLE))
        pairs = np.triu_indices(len(rows), 1)
        cosines, same = (rows @ rows.T)[pairs], (owners[:, None] == owners)[pairs]
        sames.append(threshold_at(cosines[~same], equal_error_rate(cosines[same], cosines[~same])))
        repeats.append(np.quantile(cosines[same], 0.98))
    return Calibration(_round(max(names)), _round(min(sames)), _round(max(repeats)))


def _is_plain(probe: Probe) -> bool:
    return not probe.original and probe.take.speech_s != WORD_S


def _poor_shared(subjects: Sequence[Subject], calibration: Calibration) -> float:
    clean = np.array([file[0].take.embedding for subject in subjects for file in subject.later])
    directions = np.reshape(calibration.shared, (-1, clean.shape[1]))
    return _round(threshold_at(np.linalg.norm(clean @ directions.T, axis=1), CLEAN_TAKEN_FOR_POOR))


def _weights(groups: Sequence[Sequence[Trial]]) -> Weights:
    """Each corpus counts alike, and half of those who are tried on a household are strangers."""
    terms, truths, shares = [], [], []
    for trials in groups:
        found = [t.gallery.features(t.embeddings, t.speech_s) for t in trials]
        terms += [f.reshape(-1, f.shape[-1]) for f in found]
        columns = (t.owners[:, None] == np.arange(len(t.gallery.people)) for t in trials)
        truth = np.concatenate([column.ravel() for column in columns])
        truths.append(truth)
        shares.append(np.where(truth, 1 / truth.sum(), CALIBRATED_PEOPLE / (~truth).sum()))
    model = LogisticRegression(C=1e5, fit_intercept=False, solver="newton-cholesky", tol=1e-7)
    model.fit(np.vstack(terms).astype(float), np.concatenate(truths), np.concatenate(shares))
    return Weights(*map(_round, model.coef_[0]))


def _gates(
    trials: Sequence[Trial], calibration: Calibration, named: float, leaning: float
) -> tuple[Gate, Gate, Gate, Gate]:
    """Return the gates named, sure, leaning and possible, as one corpus would set them."""
    full = max(len(trial.gallery.people) for trial in trials)
    trials = [trial for trial in trials if len(trial.gallery.people) == full]
    verdicts = [verdict for trial in trials for verdict in trial.verdicts(calibration)]
    confidence = np.array([verdict.confidence for verdict in verdicts])
    similarity = np.array([verdict.similarity for verdict in verdicts])
    stranger = np.concatenate([trial.owners < 0 for trial in trials])
    usual = np.median(similarity[~stranger & np.concatenate([t.ordinary for t in trials])])

    def gate(share: float, at_least: float) -> Gate:
        least = max(threshold_at(confidence[stranger], share), at_least)
        return Gate(_round(least), _round(_lowest(similarity, confidence > least)))

    name = gate(named, 0.5)
    # A teacher stands halfway between the most alike strangers and a member on an ordinary day.
    rare = threshold_at(similarity[stranger], named)
    sure = Gate(_round((3 + name.confidence) / 4), _round(max(rare, (rare + usual) / 2)))
    return name, sure, gate(leaning, 0.05), gate(STRANGERS_POSSIBLE, 0.001)


def _lowest(similarity: NDArray[np.float64], passing: NDArray[np.bool_]) -> float:
    """The gate that stops a high confidence that rests on the SVM alone."""
    return float(np.quantile(similarity[passing], 0.002) if passing.any() else similarity.max())


def _round(number: SupportsFloat) -> float:
    return round(float(number), 3)
