"""What the room knows changes who is named, and never what is learned."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.learning.gallery_update import plan_update
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.arbiter.recognition.context import Context, Occupant
from kinfolk.arbiter.recognition.scoring import log_total
from kinfolk.lab.given_lips import GivenLips, Mouthing, RealLips
from kinfolk.values import Encounter, Rejection
from kinfolk.words import Modality, Origin
from tests.support.vectors import SOURCES, VOICE, World, encounter, fit

ADA, BEA, NAMELESS = Occupant("ada"), Occupant("bea"), Occupant(None)
VISITOR = Occupant(None, is_stranger=True)
TELEVISION = [(None, ago_s) for ago_s in range(0, 40, 3)]


@pytest.fixture
def world():
    return World()


@pytest.fixture
def arbiter(world):
    return Arbiter(world.galleries("ada", "bea"))


def sounding(world, arbiter, log_odds):
    """An utterance that by itself has about these odds of being Ada's."""
    gallery = arbiter.galleries.fitted[VOICE]
    tries = np.array([world.near(gallery.means[0], cosine) for cosine in np.arange(0, 0.7, 0.005)])
    misses = [abs(verdict.log_odds["ada"] - log_odds) for verdict in gallery.judge(tries, 3)]
    return replace(world.utterance("ada"), embedding=tries[np.argmin(misses)])


def seen(said, face, talking, synchrony):
    return Encounter("home", (face,), said, GivenLips({face.id: (talking, synchrony)}))


@pytest.mark.parametrize(
    ("room", "name"),
    [
        (Context(), None),
        (Context([ADA]), "ada"),
        (Context([BEA]), None),
        (Context([NAMELESS]), None),
        (Context([ADA, VISITOR]), None),
        (Context([ADA], nearby=[None], spoke=TELEVISION), None),
        (Context([ADA], screen_plays=True), None),
        (Context([ADA], spoke=[(who, ago_s + 300) for who, ago_s in TELEVISION]), "ada"),
    ],
)
def test_a_doubtful_voice_is_named_only_if_nobody_else_is_likely(world, arbiter, room, name):
    speaker = arbiter.hear(encounter(sounding(world, arbiter, -1)), room)
    assert (speaker.verdict.person_id, speaker.voice.person_id) == (name, None)
    assert speaker.is_presumed == bool(name)
    assert speaker.verdict.nearest_id == "ada"


def test_whoever_has_just_spoken_is_a_little_likelier(world, arbiter):
    met = encounter(sounding(world, arbiter, 0))
    rooms = Context(), Context(spoke=[("ada", 200)]), Context(spoke=[("ada", 2)]), Context([ADA])
    confidences = [arbiter.hear(met, room).verdict.confidence for room in rooms]
    assert confidences == sorted(set(confidences))


def test_no_context_leaves_the_voice_as_it_is(world, arbiter):
    for log_odds in range(-8, 8):
        speaker = arbiter.hear(encounter(sounding(world, arbiter, log_odds)))
        assert speaker.verdict.person_id == speaker.voice.person_id
        assert speaker.verdict.confidence == pytest.approx(speaker.voice.confidence)


@given(st.lists(st.sampled_from([ADA, BEA, NAMELESS, VISITOR]), unique=True), st.floats(-9, 9))
def test_no_room_and_no_lips_name_a_clear_stranger(in_view, lips):
    world = World()
    arbiter = Arbiter(world.galleries("ada", "bea"))
    met = seen(world.utterance("visitor"), world.track("ada"), lips, lips)
    verdict = arbiter.hear(met, Context(in_view, ["ada"], [("ada", 0)] * 9)).verdict
    assert verdict.person_id is None
    odds = math.exp(verdict.log_odds[verdict.nearest_id] - log_total(verdict.log_odds))
    assert verdict.confidence == pytest.approx(odds)


def test_being_there_does_not_bring_back_a_voice_that_was_rejected(world, arbiter):
    said = sounding(world, arbiter, 1)
    rejected = Arbiter(fit(arbiter.galleries.references, [Rejection("ada", VOICE, said.embedding)]))
    assert not rejected.hear(seen(said, world.track("ada"), 3, 9), Context([ADA])).verdict.person_id


def test_a_face_that_tells_nothing_has_the_name_of_its_body(world, arbiter):
    turned = world.track("ada in profile")
    met = seen(sounding(world, arbiter, -2), turned, 3, 2)
    assert arbiter.hear(met).verdict.person_id is None
    speaker = arbiter.hear(met, Context([Occupant("ada", turned.id)]))
    assert (speaker.verdict.person_id, speaker.track_id) == ("ada", turned.id)


def test_a_mouth_that_only_talks_leaves_the_name_presumed(world, arbiter):
    said, face = sounding(world, arbiter, -1), world.track("ada")
    chatting, in_step = (arbiter.hear(seen(said, face, 3.5, synchrony)) for synchrony in (0, 2))
    assert (chatting.verdict.person_id, chatting.is_presumed) == ("ada", True)
    assert (in_step.verdict.person_id, in_step.is_presumed) == ("ada", False)


def test_only_synchrony_tells_which_twin_spoke(world):
    world.resemble("bea", "ada", 0.97, [VOICE])
    arbiter, face = Arbiter(world.galleries("ada", "bea")), world.track("ada")
    said = [world.utterance("bea") for _ in range(40)]
    for met in (*map(encounter, said), *(seen(each, face, 3.5, 1.5) for each in said)):
        assert arbiter.hear(met, Context([ADA])).verdict.person_id != "ada"
    assert arbiter.hear(seen(world.utterance("ada"), face, 3.5, 6)).verdict.person_id == "ada"


def test_a_waiting_lesson_does_not_outlive_a_pause(world, arbiter):
    world.resemble("ada far away", "ada", 0.4)
    for _ in range(6):
        met = seen(world.utterance("ada far away"), world.track("ada"), 3.5, 8)
        assert arbiter.consider(met, SOURCES).reason is Reason.WAITING
        arbiter.drop_lessons("home")


def test_the_lips_are_not_asked_about_a_voice_that_nothing_could_name(world, arbiter):
    unasked = SimpleNamespace(talking=pytest.fail, synchrony=pytest.fail)
    world.resemble("television", "ada", -0.2)
    met = replace(encounter(world.utterance("television"), [world.track("ada")]), lips=unasked)
    assert arbiter.hear(met).verdict.person_id is None
    assert arbiter.consider(met, SOURCES).reason is Reason.UNLIKE


def test_a_name_that_the_room_gave_teaches_nothing(world, arbiter):
    face, room = world.track("ada", 0.56), Context([ADA])
    for _ in range(20):
        met = seen(sounding(world, arbiter, 0), face, 0, 0)
        assert arbiter.hear(met, room).verdict.person_id == "ada"
        assert not arbiter.consider(met, SOURCES, room).lessons


def test_a_mouth_that_talks_is_no_proof_but_synchrony_adds_up_over_turns(world, arbiter):
    world.resemble("ada far away", "ada", 0.48)

    def taught(synchrony):
        fresh, face = Arbiter(arbiter.galleries), world.track("ada")
        turns = (seen(world.utterance("ada far away"), face, 3.5, synchrony) for _ in range(12))
        return [len(fresh.consider(met, SOURCES).lessons) for met in turns]

    assert not any(taught(-0.3))
    gathered = taught(1.2)
    assert gathered[0] == 0
    assert sum(gathered) >= 6


def test_a_television_that_has_been_talking_raises_the_proof(world, arbiter):
    met = seen(sounding(world, arbiter, 2), world.track("ada"), 3, 1.5)
    assert Arbiter(arbiter.galleries).consider(met, SOURCES).lessons
    assert not arbiter.consider(met, SOURCES, Context(spoke=TELEVISION)).lessons


def test_lips_that_are_out_of_step_count_against_a_voice_while_a_screen_plays(world):
    arbiter, face = Arbiter(world.galleries("ada")), world.track("ada")
    world.resemble("presenter", "ada", 0.6)
    for _ in range(6):
        met = seen(world.utterance("presenter"), face, 3.5, -4)
        arbiter.consider(met, SOURCES, Context(screen_plays=True))
    lucky = [seen(world.utterance("presenter"), face, 3.5, 4) for _ in range(3)]
    assert not any(arbiter.consider(met, SOURCES).lessons for met in lucky)


def test_likeness_to_a_learned_sample_vouches_for_nothing(world):
    world.resemble("presenter", "ada", 0.3)
    mistakes = world.references("presenter", 8, [VOICE], Origin.LEARNED)
    arbiter = Arbiter(
        fit(world.references("ada") + [replace(r, person_id="ada") for r in mistakes])
    )
    met = seen(world.utterance("presenter"), world.track("ada"), 3.5, 2)
    assert arbiter.galleries.judge_voice(met.utterance).log_odds["ada"] > 1
    assert not arbiter.consider(met, SOURCES).lessons


def test_at_real_rates_a_member_who_chats_under_a_sound_alike_presenter_learns_only_their_own(
    world,
):
    arbiter, real, rng = (
        Arbiter(world.galleries("ada", "bea")),
        RealLips(),
        np.random.default_rng(0),
    )
    world.resemble("ada far away", "ada", 0.55, [Modality.VOICE])
    world.resemble("presenter", "ada", 0.4, [Modality.VOICE])
    face, whose, lessons = world.track("ada"), {}, []
    for kind in rng.choice(list(Mouthing), 300):
        name = "ada far away" if kind == Mouthing.SPEAKER else "presenter"
        said = world.utterance(name)
        whose[said.embedding.tobytes()] = name
        lessons += arbiter.consider(seen(said, face, *real.draw(kind, 2, rng)), SOURCES).lessons
    learned = plan_update(arbiter.galleries, lessons, {}).learned
    assert len(learned) > 30
    assert {whose[x.capture.embedding.tobytes()] for x in lessons} == {"ada far away"}
