"""What a room with only a satellite learns from real voices, heard across constructed rooms."""

from collections import Counter
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.learning.gallery_update import plan_update
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.lab.corpus.households import as_references, draw, enrollment, later_files
from kinfolk.lab.corpus.people import find_people
from kinfolk.lab.corpus.reading import Condition
from kinfolk.lab.corpus.takes import FIRST, Takes
from kinfolk.lab.degrade import Acoustics
from kinfolk.lab.evaluation.scores import Figures, mark
from kinfolk.lab.tables import share
from kinfolk.values import Capture, Clip, Encounter, Lesson, Utterance
from tests.support.command import CACHE
from tests.support.noisy_commands import samples_in
from tests.support.vectors import SOURCES, VOICE

HOUSEHOLDS, MEMBERS, VISITORS = 30, 4, 2


def after(galleries, lessons):
    """Return the lessons that pass the last two guards, and the household that has them."""
    update = plan_update(galleries, lessons, {})
    return update.learned, update.applied_to(galleries)


def live_through(galleries, rounds):
    """In each round everybody gives one command. Count the samples, and those of a wrong voice."""
    arbiter, truly_taught, counts = Arbiter(galleries), galleries, Counter()
    for commands in rounds:
        speakers, true = {}, []
        for speaker, take in commands:
            clip = Clip(np.zeros(samples_in(take.speech_s), np.float32))
            said = Encounter("hall", (), Utterance(0, 2, clip, take.embedding), command=True)
            speakers |= dict.fromkeys(arbiter.consider(said, SOURCES).lessons, speaker)
            true.append(Lesson(speaker, Capture(clip, take.embedding, ""), "hall", 1, 1, VOICE))
        learned, arbiter.galleries = after(arbiter.galleries, list(speakers))
        counts.update(learned=len(learned), wrong=sum(speakers[x] != x.person_id for x in learned))
        _, truly_taught = after(truly_taught, true[:MEMBERS])
    return counts, (galleries, arbiter.galleries, truly_taught)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("corpus", "condition", "piece_s", "gain"),
    [
        ("ravdess", Condition.FAR_FIELD, 4.0, 0.02),
        ("ravdess", Condition.NARROW_BAND, 4.0, 0.05),
        ("children", Condition.FAR_FIELD, 2.0, -0.02),
        ("children", Condition.CLEAN, 4.0, -0.02),
    ],
)
def test_sure_commands_teach_the_right_voices(
    data, networks, report, corpus, condition, piece_s, gain
):
    rng, enrolled, lived, tried = np.random.default_rng(0), {}, {}, []
    with closing(Takes(networks, CACHE, Acoustics.read(data))) as takes:
        for person in find_people(data / corpus):
            enrolled[person.name] = as_references(person.name, enrollment(person, takes, VOICE))
            files = later_files(person)
            said = [t for f in files for t in takes.voices(f, condition, piece_s, pieces=FIRST)]
            said = [(person.name, said[i]) for i in rng.permutation(len(said))]
            lived[person.name] = said[::2]
            tried += said[1::2]
    counts, marks = Counter(), ([], [], [])
    for names in islice(draw(list(enrolled), MEMBERS + VISITORS, rng), HOUSEHOLDS):
        references = [reference for name in names[:MEMBERS] for reference in enrolled[name]]
        rounds = zip(*(lived[name] for name in names), strict=False)
        counted, homes = live_through(Galleries.fit(references, (), networks.calibrations), rounds)
        counts += counted
        for own, galleries in zip(marks, homes, strict=True):
            own += mark(galleries.fitted[VOICE], tried)
    before, now, best = map(Figures.of, marks)
    at_equal = (f"{figures.recognised_at_1_percent:.1%}" for figures in (before, now, best))
    cells = {
        "Voices": f"{corpus}, {condition}",
        "Wrong samples": share(counts["wrong"], counts["learned"]),
        "At 1% of strangers: before, after, with true labels": ", ".join(at_equal),
        "Right before": share(before.right, before.members),
        "Right after": share(now.right, now.members),
        "Strangers named after": share(now.strangers_named, now.strangers),
    }
    report("satellite-learning", cells)
    assert counts["wrong"] <= 0.001 * counts["learned"] > 0
    assert now.recognised_at_1_percent >= before.recognised_at_1_percent + gain
    assert now.strangers_named <= 0.01 * now.strangers
