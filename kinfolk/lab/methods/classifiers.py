"""The eleven classifiers of the additive learning slides, on Kinfolk's embeddings.

The slides give no settings, so each has a small grid round scikit-learn's defaults.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import ParameterGrid
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from kinfolk.lab.methods.defaults import embedder, model_of
from kinfolk.lab.methods.interface import (
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
)
from kinfolk.words import Modality

FAMILY = "classifiers"


@dataclass(frozen=True)
class Classifier:
    published_percent: float
    build: Callable[..., Any]
    grid: dict[str, list[Any]] | list[dict[str, list[Any]]]


def _svm(**setting: Any) -> Any:
    # One against one, the default, scores by votes, which say nothing of a stranger.
    return OneVsRestClassifier(SVC(**setting))


def _gaussian_process(length_scale: float) -> Any:
    return GaussianProcessClassifier(10 * RBF(length_scale), optimizer=None)


def _adaboost(max_depth: int) -> Any:
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=max_depth), random_state=0)


def _qda(dimensions: int, reg_param: float) -> Any:
    # A person's covariance needs more samples than dimensions, and a household enrolls few.
    return make_pipeline(PCA(dimensions), QuadraticDiscriminantAnalysis(reg_param=reg_param))


_C = [1, 10, 100, 1000]
CLASSIFIERS = {
    "linear-svm": Classifier(76.8, partial(_svm, kernel="linear"), {"C": [1]}),
    "grid-svm": Classifier(
        79.8, _svm, [{"kernel": ["linear"], "C": _C}, {"gamma": [0.001, 0.1, 1], "C": _C}]
    ),
    "rbf-svm": Classifier(86.7, _svm, {"gamma": [0.5, 1, 2]}),
    "decision-tree": Classifier(
        69.5, partial(DecisionTreeClassifier, random_state=0), {"criterion": ["gini", "entropy"]}
    ),
    "naive-bayes": Classifier(65.1, GaussianNB, {"var_smoothing": [1e-9, 0.01, 0.1, 1]}),
    "mlp": Classifier(70, partial(MLPClassifier, random_state=0), {"alpha": [1e-4, 0.01, 1]}),
    "nearest-neighbours": Classifier(
        84.4, partial(KNeighborsClassifier, weights="distance"), {"n_neighbors": [1, 3, 5]}
    ),
    "gaussian-process": Classifier(82.3, _gaussian_process, {"length_scale": [0.5, 1, 2]}),
    "random-forest": Classifier(
        75.4, partial(RandomForestClassifier, random_state=0), {"max_features": [1, "sqrt"]}
    ),
    "adaboost": Classifier(81.3, _adaboost, {"max_depth": [1, 2]}),
    "qda": Classifier(79.7, _qda, {"dimensions": [4], "reg_param": [0.01, 0.1, 0.5]}),
}


def train(
    build: Callable[[], Any], embed: Callable[[Specimen], Array], enrolled: Enrolled
) -> Scorer:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier = build().fit(*enrolled.rows(embed))

    def score(specimen: Specimen) -> Array:
        probe = embed(specimen)[None]
        if isinstance(classifier, KNeighborsClassifier):
            # Its votes are mostly unanimous, so only the distance can tell a stranger.
            nearest = classifier.kneighbors(probe, 1)[0][0, 0]
            return np.asarray(classifier.predict_proba(probe)[0] * (2 - nearest))
        if isinstance(classifier, GaussianNB):  # Its probabilities round to 1 for anybody.
            return np.asarray(classifier.predict_joint_log_proba(probe)[0])
        if hasattr(classifier, "predict_proba"):
            return np.asarray(classifier.predict_proba(probe)[0])
        margins = classifier.decision_function(probe)[0]
        return np.array([-margins, margins] if margins.ndim == 0 else margins)

    return score


def on_embeddings(classifier: Classifier, embed: Callable[[Specimen], Array]) -> Candidates:
    return {
        ", ".join(f"{key} {value}" for key, value in setting.items()): partial(
            train, partial(classifier.build, **setting), embed
        )
        for setting in ParameterGrid(classifier.grid)
    }


def _candidates(classifier: Classifier, modality: Modality, bench: Bench) -> Candidates:
    return on_embeddings(classifier, embedder(modality, model_of(bench.networks, modality)))


METHODS = tuple(
    Method(
        f"{name}-{modality}",
        FAMILY,
        (modality,),
        partial(_candidates, classifier, modality),
        f"{classifier.published_percent}%" if modality is Modality.VOICE else "",
    )
    for modality in Modality
    for name, classifier in CLASSIFIERS.items()
)
