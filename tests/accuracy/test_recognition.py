"""The shipped thresholds on real people, from embeddings. The slow cases take everyone."""

from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from kinfolk.arbiter.recognition.fusion import main_person
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.lab.corpus.beside import lives_beside
from kinfolk.lab.corpus.households import as_references, draw, enrollment, later_files
from kinfolk.lab.corpus.people import find_people
from kinfolk.lab.corpus.takes import FIRST, Takes
from kinfolk.lab.evaluation.recognition import as_recorded, recognise
from kinfolk.lab.evaluation.scores import Figures, Mark, mark
from kinfolk.lab.tables import share
from tests.support.command import CACHE
from tests.support.vectors import FACE, VOICE

STEPS = [8, pytest.param(1, marks=[pytest.mark.slow, pytest.mark.timeout(1800)])]


@pytest.fixture
def takes(networks):
    with closing(Takes(networks, CACHE)) as takes:
        yield takes


def figures_by_size(subjects, calibration):
    results = list(recognise("", [(subjects, calibration)], np.random.default_rng(0)))
    assert [result.household for result in results] == [1, 2, 5]
    return [result.figures for result in results]


def assert_within(figures, right, strangers_named):
    assert figures.right >= right * figures.members > 0
    assert figures.wrong == 0
    assert figures.strangers_named <= strangers_named * figures.strangers


@pytest.mark.parametrize("step", STEPS)
def test_faces_in_the_wild(data, takes, step):
    subjects = [as_recorded(p, takes, FACE) for p in find_people(data / "lfw")[::step]]
    for figures in figures_by_size(subjects, takes.networks.face_embedder.calibration):
        assert_within(figures, right=0.99, strangers_named=0.003)


@pytest.mark.parametrize("step", STEPS)
def test_two_seconds_of_read_speech(data, takes, step):
    people = [p for i, p in enumerate(find_people(data / "librispeech")) if i < 5 or i % step == 0]
    subjects = [as_recorded(person, takes, VOICE) for person in people]
    for figures in figures_by_size(subjects, takes.networks.voice_embedder.calibration):
        assert_within(figures, right=0.95, strangers_named=0.01)


def test_unknown_children_are_not_taken_for_an_enrolled_child(data, networks):
    children = [life.as_child() for life in lives_beside(data / "lfw", networks)]
    for figures in figures_by_size(children, networks.face_embedder.calibration):
        assert figures.right >= 0.8 * figures.members > 0
        assert figures.strangers_named <= 0.01 * figures.strangers


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_sentences_of_unknown_children_are_not_taken_for_an_enrolled_childs(data, takes, report):
    children, sentences, marks = find_people(data / "children"), [], []
    for child in children:
        files = later_files(child)
        sentences += [(child.name, t) for file in files for t in takes.voices(file, pieces=FIRST)]
    for home in islice(draw(children, 5, np.random.default_rng(0)), 400):
        own = [r for c in home for r in as_references(c.name, enrollment(c, takes, VOICE))]
        marks += mark(Galleries.fit(own, (), takes.networks.calibrations).fitted[VOICE], sentences)
    f = Figures.of(marks)
    cells = {"Members": "5", "Right": share(f.right, f.members), "Wrong name": f.wrong}
    report("children-voices", cells | {"Strangers named": share(f.strangers_named, f.strangers)})
    assert f.right >= 0.89 * f.members
    assert f.strangers_named <= 0.005 * f.strangers


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_later_sessions_among_strangers_from_the_same_room(data, takes, report):
    enrolled, later = {}, []
    for person in find_people(data / "deepfaketimit"):
        first = [file for file in person.files if file.name.startswith("session1")]
        own = [t for f in first for t in takes.voices(f, pieces=FIRST, simulated=True)]
        enrolled[person.name] = as_references(person.name, own + takes.faces(first[0]))
        for file in person.files[len(first) :]:
            later.append((person.name, takes.faces(file)[0], takes.voices(file, pieces=FIRST)[0]))
    by_voice, by_both = [], []
    for names in islice(draw(list(enrolled), 5, np.random.default_rng(0)), 100):
        references = [reference for name in names for reference in enrolled[name]]
        galleries = Galleries.fit(references, (), takes.networks.calibrations)
        for name, *heard in later:
            face, voice = (
                galleries.judge_embedding(t.modality, t.embedding, t.speech_s) for t in heard
            )
            member = name if name in names else None
            by_voice.append(Mark.of(voice, member))
            by_both.append(Mark.of(main_person(face, voice), member))
    for by, marks in ("voice", by_voice), ("face and voice", by_both):
        f = Figures.of(marks)
        cells = {"By": by, "Right": share(f.right, f.members), "Wrong name": f.wrong}
        report("later-sessions", cells | {"Strangers named": share(f.strangers_named, f.strangers)})
    assert_within(Figures.of(by_both), right=0.99, strangers_named=0.003)
    assert_within(Figures.of(by_voice), right=0.9, strangers_named=0.015)
