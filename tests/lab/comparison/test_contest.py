import json
import sys
from functools import partial

import numpy as np

from kinfolk.lab.comparison import report
from kinfolk.lab.comparison.contest import Contest
from kinfolk.lab.comparison.results import CorpusResult
from kinfolk.lab.comparison.splits import CONDITIONS, Split, Subject
from kinfolk.lab.comparison.trials import Trials, likely_range
from kinfolk.lab.methods.catalogue import choose
from kinfolk.lab.methods.interface import BOTH, FACE, VOICE, Method, Specimen
from tests.support import voices


def labelled(people, strangers=0):
    """Specimens that say who they are, except when degraded."""

    def specimens(name, count):
        return tuple(Specimen({"who": name}) for _ in range(count))

    return [
        Subject(
            specimens(name, 5 * (name < people)),
            {"clean": specimens(name, 2), "degraded": specimens(None, 2)},
        )
        for name in range(people + strangers)
    ]


def reader(sign, met, enrolled):
    names = [member[0].media["who"] for member in enrolled.members]
    met.update(names)
    return lambda specimen: sign * np.equal(names, specimen.media["who"]).astype(float)


def test_nobody_is_on_both_sides_and_nobody_is_their_own_stranger():
    split = Split.of(FACE, labelled(16, strangers=9))
    assert (len(split.tuning.subjects), len(split.testing.subjects)) == (5 + 3, 11 + 6)
    assert not set(split.tuning.subjects) & set(split.testing.subjects)
    first, second = split.testing.households(2)
    assert not set(first.members) & (set(second.members) | set(first.strangers))
    assert set(second.members) < set(first.strangers)


def test_households_differ_overlap_and_come_in_the_same_order_however_many_are_drawn():
    split = Split.of(FACE, labelled(16))
    households = split.testing.households(20)
    assert len({frozenset(household.members) for household in households}) == 20
    assert {m for household in households for m in household.members} == set(split.testing.members)
    assert split.testing.households(2) == households[:2]
    assert len(split.tuning.households(20)) == 5  # Each of five is the stranger once.
    assert split.testing.households(20, size=12) == []


def test_a_costly_method_is_set_beside_kinfolk_in_its_own_few_households():
    def method(family, sign, costly=False):
        return Method(
            family, family, FACE, lambda _: {"": partial(reader, sign, set())}, "", costly
        )

    contest = Contest(Split.of(FACE, labelled(15)), None, None)
    alone, ours, slow = map(
        contest.measure, [method("a", 1), method("kinfolk", 1), method("slow", -1, costly=True)]
    )
    assert (ours.households, slow.households) == (20, 2)
    assert alone.conditions["clean"].lead_at_1_percent is None
    assert slow.conditions["clean"].lead_at_1_percent == (-1, -1)
    assert "behind, level" in report.cells(slow)
    assert report.draws([ours, slow])[1].startswith("For slow: the first 2 households, with 20 ")


def test_trying_the_same_people_again_does_not_narrow_the_range():
    def likely(times):
        """Half of ten people always score above the strangers, and half never do."""
        scores = [(person % 2, -1) for person in range(10)] + [(0.5, -1)] * 10
        columns = scores, [0] * 10 + [-1] * 10, [*range(10)] * 2
        return likely_range(Trials(*(np.repeat(c, times, axis=0) for c in columns)).redrawn())

    assert likely(1) == likely(50) == (0.2, 0.8)


def test_the_best_setting_is_chosen_on_other_people_than_are_measured():
    right, wrong = set(), set()
    settings = {"wrong": partial(reader, -1, wrong), "right": partial(reader, 1, right)}
    contest = Contest(Split.of(FACE, labelled(15)), None, None)
    result = contest.measure(Method("reader", "made up", FACE, lambda _: settings))
    clean, degraded = (result.conditions[condition] for condition in CONDITIONS)
    assert result.setting == "right"
    assert wrong <= set(range(5))
    assert right >= set(range(5, 15))
    assert (clean.accuracy, clean.recognised_at_1_percent) == (1, 1)
    assert (clean.member_trials, clean.stranger_trials) == (20 * 5 * 2, 20 * 5 * 2)
    assert clean.accuracy_by_people == {2: 1, 5: 1, 10: 1}
    assert (degraded.accuracy, degraded.recognised_at_1_percent) == (0, 0)


def test_a_wrong_name_a_tie_and_no_answer_all_count_as_misses():
    scores = np.array([(0.9, 0.1), (0.1, 0.9), (0.5, 0.5), (-np.inf, -np.inf)])
    assert Trials(scores, np.zeros(4, int), np.arange(4)).accuracy == 0.25


def test_a_method_that_cannot_run_is_skipped_with_the_reason(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    monkeypatch.delitem(sys.modules, "kinfolk.lab.framework", raising=False)
    contest = Contest(Split.of(VOICE, labelled(6)), None, None)
    methods = choose(["speakernet", "eigenfaces", "facesir-voice"])
    speakernet, eigenfaces, facesir = (contest.measure(method).skipped for method in methods)
    assert "--speakernet" in speakernet
    assert "no faces" in eigenfaces
    assert "scripts/setup train" in facesir


def test_a_fusion_is_measured_and_reported_in_one_page_where_text_stays_text(tmp_path):
    def subject(person):
        takes = tuple(voices.specimen(person, take) for take in range(3))
        return Subject(takes[:2], dict.fromkeys(CONDITIONS, takes[2:]))

    contest = Contest(Split.of(BOTH, [subject(person) for person in range(6)]), None, None)
    methods = [contest.measure(method) for method in choose(["score-fusion", "speakernet"])]
    corpora = [CorpusResult("<script>", methods=methods, maps={"faces": [(0, 0, 0), (1, 1, 1)]})]
    report.write_html(corpora, tmp_path / "page")
    report.write_json(corpora, tmp_path / "json")

    page = (tmp_path / "page").read_text()
    assert "<td>score-fusion</td><td>98.7%</td><td>100.0%</td>" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 3
    assert "Skipped: speakernet." in page
    (corpus,) = json.loads((tmp_path / "json").read_text())["corpora"]
    assert corpus["methods"][1]["conditions"]["clean"]["accuracy"] == 1
