import numpy as np
import pytest

from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.errors import BadInputError
from kinfolk.lab.calibrate.fitting import fit
from kinfolk.lab.corpus.subjects import Probe, Subject
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.evaluation.recognition import recognise
from tests.support.vectors import FACE, World


def people(world, names, sameness):
    """A model whose embeddings all share one direction, and another when the light is dim."""

    def take(name, dimness=0.0):
        own = world.sample(name, FACE, world.rng.uniform(0.55, 0.9))
        common = sameness * world.direction("all", FACE) + dimness * world.direction("dim", FACE)
        return Take(unit(own + common)[None])

    def file(name):
        clean = take(name)
        return [Probe(clean), Probe(take(name, 1.0), clean)]

    return [
        Subject(str(name), [take(name) for _ in range(4)], [file(name) for _ in range(4)])
        for name in names
    ]


@pytest.mark.parametrize("sameness", [0, 2])
def test_thresholds_fit_a_model_of_any_scale_and_hold_on_other_people(sameness, tmp_path):
    world = World()
    fit([people(world, range(20), sameness)], FACE).write(tmp_path / "fitted.json")
    calibration = Calibration.read(tmp_path / "fitted.json")
    assert np.linalg.norm(np.array(calibration.shared) @ world.direction("dim", FACE)) > 0.8
    assert calibration.leaning.confidence <= calibration.named.confidence
    assert calibration.named.similarity < calibration.sure.similarity
    others = people(world, range(20, 40), sameness)
    *_, of_five = recognise("others", [(others, calibration)], world.rng)
    assert of_five.figures.right > 0.85 * of_five.figures.members
    assert of_five.figures.strangers_named < 0.01 * of_five.figures.strangers
    assert of_five.figures.confidence_error < 0.05


def test_too_few_people_are_refused():
    with pytest.raises(BadInputError, match="needs 3 people"):
        fit([people(World(), range(2), 0)], FACE)
