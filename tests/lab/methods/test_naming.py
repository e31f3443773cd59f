"""Every method names made-up people who are plainly different."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

from kinfolk.calibration import Calibration
from kinfolk.embeddings.interface import Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.methods.catalogue import METHODS, choose
from kinfolk.lab.methods.interface import Tuned
from kinfolk.values import Clip
from tests.support import voices

enrolled = cache(voices.enrolled)


class Sketch:
    """Embeds by a coarse spectrum or a coarse picture."""

    key = "sketch"
    calibration = Calibration(0.5, 0.3)

    def embed(self, media):
        if isinstance(media, Clip):
            rough = np.log(np.abs(np.fft.rfft(media.audio))[:7200].reshape(12, -1).mean(axis=1))
            rough = np.diff(rough)
        else:
            rough = media.pixels[7::14, 7::14, 0].ravel() - 128.0
        return (rough / np.linalg.norm(rough)).astype(np.float32)

    def simulate(self, media):
        return []


def named(train, people, take):
    score = train(enrolled(people))
    return [score(voices.specimen(person, take)).argmax() for person in range(people)]


@dataclass
class Bench:
    """Takes a method's first setting that names another take rightly."""

    people: int
    networks = Networks(None, None, Sketch(), Sketch())
    speakernet = Sketch()

    def tuned(self, method):
        for setting, candidate in method.candidates(self).items():
            train = cache(candidate)
            if named(train, self.people, take=8) == list(range(self.people)):
                return Tuned(setting, train, 1.0, softmax)
        pytest.fail(f"No setting of {method.name} names these people.")


@pytest.mark.parametrize(
    "method",
    [
        pytest.param(m, id=m.name, marks=[pytest.mark.slow] * (m.family == "facesir"))
        for m in METHODS
    ],
)
def test_a_method_names_plainly_different_people(method):
    if method.family == "facesir":
        pytest.importorskip("tensorflow")
    people = 2 if method.name == "linear-svm-face" else 3  # Two classes have a single margin.
    assert named(Bench(people).tuned(method).train, people, take=9) == list(range(people))


def test_methods_are_chosen_by_name_or_by_family():
    assert [m.name for m in choose(["formants", "eigenfaces"])] == ["eigenfaces", "formants"]
    assert len(choose(["classifiers"])) == 2 * 11
    assert choose([]) == list(METHODS)
    with pytest.raises(BadInputError, match=r"no method 'svm'.*rbf-svm-face"):
        choose(["svm"])
