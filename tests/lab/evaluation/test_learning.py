import numpy as np
import pytest

from kinfolk.arbiter.vectors import unit
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import Take
from kinfolk.lab.evaluation.cast import Actor, Shot
from kinfolk.lab.evaluation.learning import live_through
from kinfolk.lab.evaluation.rules import Rule
from kinfolk.words import Modality
from tests.support.vectors import CALIBRATIONS, FACE, VOICE, World


def actor(world, name):
    def take(modality, change):
        changed = change * world.direction(f"{name} changed", modality)
        return Take(unit(world.sample(name, modality) + changed)[None], 3.0 * (modality is VOICE))

    def shot():
        changes = world.rng.uniform(1, 2.2, 2)
        looks = {Condition.CLEAN: [take(FACE, 0)], Condition.DIM: [take(FACE, changes[0])]}
        speech = {Condition.CLEAN: take(VOICE, 0), Condition.FAR_FIELD: take(VOICE, changes[1])}
        return Shot(name, looks, speech)

    return Actor(name, world.references(name), [shot() for _ in range(24)])


@pytest.fixture(scope="module")
def courses():
    world = World()
    actors = [actor(world, name) for name in "abcdefg"]
    lived = live_through([actors[:3]], actors, CALIBRATIONS, 3, 8, np.random.default_rng(0))
    return {course.rule: course.months for course in lived}


@pytest.mark.parametrize("modality", Modality)
def test_kinfolk_gains_without_wrong_samples_where_the_bare_table_is_poisoned(courses, modality):
    first, *_, last = courses[Rule.KINFOLK]
    assert last.changed[modality].right > 1.3 * first.changed[modality].right
    assert last.learned_wrongly[modality] == last.overall[modality].strangers_named == 0
    table = courses[Rule.TABLE][-1]
    assert table.learned_wrongly[modality] > 0.2 * table.learned[modality]


def test_all_rules_start_alike_and_the_two_yardsticks_are_what_they_say(courses):
    start = courses[Rule.NONE][0].overall
    assert all(months[0].overall == start for months in courses.values())
    assert courses[Rule.NONE][-1].overall == start
    truth = courses[Rule.TRUTH][-1]
    assert min(truth.learned.values()) > 0 == max(truth.learned_wrongly.values())
