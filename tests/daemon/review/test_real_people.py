"""How often a group mixes two real people. With -s, these print the figures of the docs."""

from contextlib import closing

import numpy as np
import pytest

from kinfolk.daemon.review.group import VISIT_GAP_S, GroupKind
from kinfolk.daemon.review.groups import MAX_GROUPS, Groups
from kinfolk.lab.corpus.people import find_people
from kinfolk.lab.corpus.takes import Takes
from kinfolk.values import Box, Look, Track, Utterance, Verdict
from kinfolk.words import Modality
from tests.support.command import CACHE
from tests.support.reviewing import running
from tests.support.scenes import joined, read_scene
from tests.support.vectors import CLIP, CROP, encounter

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

HOMES = 100
VISITS = 4
BOX = Box(0, 0, 100, 100)


def see(groups, name, embedding, calibration, now_s):
    look = Look(now_s, BOX, CROP, embedding)
    track = Track(int(now_s), now_s, now_s, BOX, (look, look))
    groups.see("home", [(track, Verdict())], name, calibration, now_s)


def hear(groups, name, embedding, calibration, now_s):
    groups.overhear(encounter(Utterance(0, 3, CLIP, embedding)), name, calibration, now_s)


def mixed_share(report, label, people, meet, calibration, guests):
    """In each home a few people come in a random order, with another sample each time."""
    rng = np.random.default_rng(0)
    names = [name for name, embeddings in people.items() if len(embeddings) >= VISITS]
    made = []
    for _ in range(HOMES):
        groups = Groups()
        visits = [
            (name, embedding)
            for name in rng.choice(names, guests, replace=False)
            for embedding in rng.permutation(people[name])[:VISITS]
        ]
        for turn, index in enumerate(rng.permutation(len(visits))):
            meet(groups, *visits[index], calibration, turn * VISIT_GAP_S)
        made += [group for group in groups.all() if group.is_asked]
    mixed = sum(len({snippet.source for snippet in group.snippets}) > 1 for group in made)
    cells = {
        "People": f"{label}, {len(names)} people",
        "Guests a home": guests,
        "Groups that mixed two people": f"{mixed} of {len(made)}",
        "Groups a person": f"{len(made) / HOMES / guests:.2f}",
    }
    report("groups", cells)
    assert len(made) > HOMES * guests / 3
    return mixed / len(made)


@pytest.fixture
def takes(networks):
    with closing(Takes(networks, CACHE)) as takes:
        yield takes


def test_adults_faces_are_not_mixed(data, networks, takes, report):
    people = {
        person.name: [
            t.embedding for file in person.files for t in takes.faces(file) if not t.flaws
        ]
        for person in find_people(data / "lfw")
        if person.may_enroll
    }
    assert (
        mixed_share(report, "LFW faces", people, see, networks.face_embedder.calibration, 10)
        <= 0.002
    )


def test_childrens_faces_are_not_mixed(data, networks, report):
    fgnet = np.load(data / "fgnet-sface.npz")
    people = {
        str(person): fgnet["embedding"][(fgnet["person"] == person) & (fgnet["age"] <= 12)]
        for person in np.unique(fgnet["person"])
    }
    assert (
        mixed_share(
            report, "FG-NET children's faces", people, see, networks.face_embedder.calibration, 10
        )
        <= 0.01
    )


def test_voices_from_one_room_are_not_mixed(data, networks, takes, report):
    people = {
        person.name: [take.embedding for file in person.files for take in takes.voices(file)[:1]]
        for person in find_people(data / "deepfaketimit")
    }
    guests = MAX_GROUPS[GroupKind.VOICE]
    assert (
        mixed_share(
            report,
            "DeepfakeTIMIT voices",
            people,
            hear,
            networks.voice_embedder.calibration,
            guests,
        )
        <= 0.01
    )


def test_a_visitor_gets_their_own_voice_and_never_a_televisions(data, kinfolk, networks, report):
    """Constructed: seven sentences, with their own sound, and then with another person's."""
    people = find_people(data / "deepfaketimit")
    voiced = {"own": 0, "television": 0}
    with running(networks, kinfolk.home.store_file) as home:
        for visitor, other in zip(people, people[1:] + people[:1], strict=True):
            own = joined(*map(read_scene, visitor.files[:7]))
            # Everybody's first two sentences are the same, so the other's come in reverse.
            dubbed = own.with_audio(joined(*map(read_scene, other.files[:2:-1])))
            for sound, scene in ("own", own), ("television", dubbed):
                home.groups.clear()
                home.play(scene, start_s=0)  # Rounding of the clock tips the closest calls.
                groups = home.groups.all()
                assert groups
                voiced[sound] += any(group.count(Modality.VOICE) for group in groups)
    for sound, label in ("own", "Their own"), ("television", "Somebody else's"):
        got = f"{voiced[sound]} of {len(people)}"
        report("group-voices", {"Sound": label, "Visitors whose group got a voice": got})
    assert voiced["television"] == 0
    assert voiced["own"] >= len(people) / 2
