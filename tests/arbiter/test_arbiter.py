from dataclasses import replace

import pytest

from kinfolk.arbiter.arbiter import MAX_STRANGERS, Arbiter
from kinfolk.arbiter.learning.drift import UNSURE_MEETINGS
from kinfolk.arbiter.learning.pending import AGREEING
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.values import Rejection
from kinfolk.words import Flaw, Origin
from tests.support.vectors import FACE, SOURCES, VOICE, World, encounter, fit

SURE, UNSURE, FAINT = 0.9, 0.56, 0.33


@pytest.fixture
def world():
    return World()


@pytest.fixture
def arbiter(world):
    return Arbiter(world.galleries("ada", "bea"))


def consider(arbiter, utterance, talking=(), silent=()):
    return arbiter.consider(encounter(utterance, talking, silent), SOURCES)


def taught(outcome):
    return [(lesson.person_id, lesson.capture.modality) for lesson in outcome.lessons]


@pytest.mark.parametrize(
    ("face", "voice", "lessons", "reason"),
    [
        (UNSURE, UNSURE, [], Reason.NEITHER_SURE),
        (SURE, UNSURE, [("ada", VOICE)], None),
        (UNSURE, SURE, [("ada", FACE)], None),
        (SURE, SURE, [], Reason.BOTH_SURE),
    ],
)
def test_the_sure_modality_teaches_the_unsure_one(world, arbiter, face, voice, lessons, reason):
    outcome = consider(arbiter, world.utterance("ada", voice), [world.track("ada", face)])
    assert (taught(outcome), outcome.reason) == (lessons, reason)


def test_a_sure_voice_is_learned_only_to_keep_up_with_another_member(world, arbiter):
    learned = world.references("bea", 1, [VOICE], Origin.LEARNED)
    arbiter = Arbiter(fit([*arbiter.galleries.references, *learned]))
    ada, said = world.track("ada"), world.utterance("ada")
    assert taught(consider(arbiter, said, [ada])) == [("ada", VOICE)]
    assert consider(arbiter, said, silent=[ada]).reason is Reason.BOTH_SURE
    ahead = consider(arbiter, world.utterance("bea"), [world.track("bea")])
    assert ahead.reason is Reason.BOTH_SURE


def test_a_television_neither_inherits_the_viewers_name_nor_teaches(world, arbiter):
    viewer = world.track("ada")
    assert arbiter.hear(encounter(world.utterance("ada"), [viewer])).verdict.person_id == "ada"
    for passes_by_luck in [], [viewer]:
        heard = encounter(
            world.utterance("television"), passes_by_luck, [viewer][len(passes_by_luck) :]
        )
        assert arbiter.hear(heard).verdict.person_id is None
        assert not arbiter.consider(heard, SOURCES).lessons


def test_a_faint_voice_is_named_only_if_its_face_is_seen_to_talk(world, arbiter):
    faint = world.near(arbiter.galleries.fitted[VOICE].means[0], 0.46)
    utterance, face = replace(world.utterance("ada"), embedding=faint), world.track("ada")
    assert arbiter.hear(encounter(utterance, silent=[face])).verdict.person_id is None
    speaker = arbiter.hear(encounter(utterance, [face]))
    assert (speaker.verdict.person_id, speaker.voice.person_id) == ("ada", None)
    assert speaker.track_id == face.id


def test_a_voice_from_off_screen_keeps_its_own_name(world, arbiter):
    speaker = arbiter.hear(encounter(world.utterance("bea"), [world.track("ada")]))
    assert (speaker.verdict.person_id, speaker.track_id) == ("bea", None)


def test_the_talking_check_is_not_asked_when_its_answer_cannot_matter(world, arbiter):
    face = world.track("ada")
    met = replace(encounter(world.utterance("ada"), [face]), lips=None)
    assert arbiter.hear(met).track_id == face.id
    assert arbiter.consider(met, SOURCES).reason is Reason.BOTH_SURE
    assert arbiter.true_pair(met) is face


def test_a_silent_face_speaks_against_its_name_and_so_does_another_that_talks(world, arbiter):
    weak = world.near(arbiter.galleries.fitted[VOICE].means[0], 0.52)
    said, ada = replace(world.utterance("ada"), embedding=weak), world.track("ada")
    alone = arbiter.hear(encounter(said)).verdict
    assert (alone.person_id, alone.sure) == ("ada", False)
    assert arbiter.hear(encounter(said, silent=[ada])).verdict.confidence < alone.confidence
    assert arbiter.hear(encounter(said, [ada])).verdict.confidence > alone.confidence
    assert arbiter.hear(encounter(said, [world.track("visitor")], [ada])).verdict.person_id is None


def test_the_halves_of_a_broken_track_do_not_compete(world, arbiter):
    first = replace(world.track("ada", 0.75), first_s=0, last_s=1.4)
    second = replace(world.track("ada", 0.75), first_s=1.5, last_s=3)
    faint = world.near(arbiter.galleries.fitted[VOICE].means[0], 0.46)
    said = replace(world.utterance("ada"), embedding=faint)
    for talking, silent in (first, second), (second, first):
        assert arbiter.hear(encounter(said, [talking], [silent])).verdict.person_id == "ada"


def test_each_guard_gives_its_reason(world, arbiter):
    ada, voice = world.track("ada"), world.utterance("ada", UNSURE)
    sure_voice = world.utterance("ada")
    cases = [
        (Reason.NO_FACE, voice, [], []),
        (Reason.NO_FACE, voice, [replace(ada, alive=False)], []),
        (Reason.NOT_TALKING, voice, [], [ada]),
        (Reason.CONTRADICTED, world.utterance("bea", UNSURE), [ada], []),
        (Reason.CONTRADICTED, world.utterance("bea"), [ada], []),
        (Reason.UNLIKE, sure_voice, [world.track("visitor")], []),
        (Reason.FLAWED, world.utterance("ada", UNSURE, [Flaw.SHORT]), [ada], []),
        (Reason.FLAWED, sure_voice, [world.track("ada", UNSURE, [Flaw.CUT_OFF])], []),
        (Reason.FLAWED, replace(sure_voice, flaws={Flaw.MIXED}), [world.track("ada", UNSURE)], []),
    ]
    for reason, *scene in cases:
        outcome = consider(Arbiter(arbiter.galleries), *scene)
        assert (outcome.lessons, outcome.reason) == ((), reason)


def test_the_one_who_talks_is_taught_among_several_members(world, arbiter):
    utterance = world.utterance("bea", UNSURE)
    outcome = consider(arbiter, utterance, [world.track("bea")], [world.track("ada")])
    assert taught(outcome) == [("bea", VOICE)]


def test_a_voice_that_is_sure_over_a_conversation_teaches_the_face(world, arbiter):
    face = world.track("ada", UNSURE)
    met = [consider(arbiter, world.utterance("ada", UNSURE), [face]) for _ in range(2)]
    assert met[0].reason is Reason.NEITHER_SURE
    assert taught(met[1]) == [("ada", FACE)]


def test_a_conversation_does_not_vouch_for_an_utterance_that_is_more_like_another(world, arbiter):
    face = world.track("ada", UNSURE)
    for _ in range(3):
        consider(arbiter, world.utterance("ada"), [face])
    assert not consider(arbiter, world.utterance("bea", FAINT), [face]).lessons


def test_a_conversation_does_not_vouch_for_a_stranger_in_a_household_of_one(world):
    arbiter, face = Arbiter(world.galleries("ada")), world.track("ada", UNSURE)
    for _ in range(3):
        consider(arbiter, world.utterance("ada"), [face])
    assert not consider(arbiter, world.utterance("visitor"), [face]).lessons


@pytest.mark.parametrize("likeness", [UNSURE, SURE])
def test_a_member_with_no_voice_sample_who_talks_is_not_taken_for_a_sound_alike(world, likeness):
    arbiter = Arbiter(fit(world.references("ada") + world.references("cy", modalities=[FACE])))
    said, cy = world.utterance("ada", likeness), world.track("cy")
    assert arbiter.hear(encounter(said, silent=[cy])).verdict.person_id == "ada"
    assert arbiter.hear(encounter(said, [cy])).verdict.person_id is None
    assert arbiter.hear(encounter(said, [cy], [world.track("ada")])).verdict.person_id is None


def test_a_conversation_holds_only_what_one_face_was_seen_to_say(world, arbiter):
    face = world.track("ada", UNSURE)
    for _ in range(3):
        consider(arbiter, world.utterance("ada", UNSURE), silent=[face])
        consider(arbiter, world.utterance("ada", UNSURE, [Flaw.MIXED]), [face])
        another = world.track("ada", UNSURE)
        assert not consider(arbiter, world.utterance("ada", UNSURE), [another]).lessons
    assert not consider(arbiter, world.utterance("ada", UNSURE), [face]).lessons


@pytest.mark.parametrize(("seen", "likeness"), [("ada", FAINT), ("bea", UNSURE)])
def test_a_long_talk_by_a_sound_alike_teaches_no_unnamed_or_other_face(
    world, arbiter, seen, likeness
):
    face = world.track(seen, likeness)
    for _ in range(10):
        assert not consider(arbiter, world.utterance("ada", 0.5), [face]).lessons


@pytest.mark.parametrize(("likeness", "lessons"), [(UNSURE, [("ada", FACE)]), (0.42, [])])
def test_what_the_detector_doubts_is_learned_only_if_it_is_familiar(
    world, arbiter, likeness, lessons
):
    face = world.track("ada", likeness, [Flaw.DOUBTFUL])
    outcome = consider(arbiter, world.utterance("ada"), [face])
    assert (taught(outcome), outcome.reason) == (lessons, None if lessons else Reason.FLAWED)


def test_a_faint_sample_waits_until_separate_encounters_agree(world, arbiter):
    world.resemble("ada far away", "ada", 0.4)
    face, first = world.track("ada"), world.utterance("ada far away")
    assert {consider(arbiter, first, [face]).reason for _ in range(10)} == {Reason.WAITING}
    later = [
        consider(arbiter, world.utterance("ada far away"), [face]) for _ in range(AGREEING - 1)
    ]
    assert later[0].reason is Reason.WAITING
    assert taught(later[-1]) == [("ada", VOICE)] * AGREEING


def test_forgetting_a_person_empties_their_place_in_the_waiting_room(world, arbiter):
    world.resemble("ada far away", "ada", 0.4)
    for _ in range(2 * AGREEING):
        outcome = consider(arbiter, world.utterance("ada far away"), [world.track("ada")])
        assert outcome.reason is Reason.WAITING
        arbiter.forget("ada")


@pytest.mark.parametrize("likeness", [0.35, 0.6])
def test_a_presenter_who_passes_the_talking_check_by_luck_is_never_learned(world, likeness):
    arbiter = Arbiter(world.galleries("ada"))
    world.resemble("presenter", "ada", likeness)
    viewer = [world.track("ada")]
    for evening in range(300):
        faces = (viewer, []) if evening % 10 == 5 else ([], viewer)
        assert not consider(arbiter, world.utterance("presenter"), *faces).lessons


def test_listening_to_others_does_not_keep_a_changed_face_from_being_learned(world, arbiter):
    world.resemble("ada in glasses", "ada", 0.62)
    for _ in range(10):
        consider(arbiter, world.utterance("bea"), silent=[world.track("ada in glasses")])
    outcome = consider(arbiter, world.utterance("ada"), [world.track("ada in glasses")])
    assert taught(outcome) == [("ada", FACE)]


def test_a_listener_never_becomes_the_face_of_someone_enrolled_by_voice(world):
    arbiter = Arbiter(fit(world.references("ada", modalities=[VOICE]) + world.references("bea")))
    for evening in range(100):
        listener = [world.track("visitor")]
        faces = (listener, []) if evening % 10 == 5 else ([], listener)
        assert not consider(arbiter, world.utterance("ada"), *faces).lessons


def test_a_modality_that_was_never_enrolled_is_learned_once_encounters_agree(world):
    arbiter = Arbiter(fit(world.references("ada", modalities=[FACE])))
    met = [consider(arbiter, world.utterance("ada"), [world.track("ada")]) for _ in range(AGREEING)]
    assert [len(outcome.lessons) for outcome in met] == [0] * (AGREEING - 1) + [AGREEING]


def test_what_was_rejected_is_not_learned_again(world):
    world.resemble("cousin", "ada", 0.6)
    rejection = Rejection("ada", VOICE, world.sample("cousin", VOICE))
    arbiter = Arbiter(fit(world.references("ada"), [rejection]))
    for _ in range(3 * AGREEING):
        assert not consider(arbiter, world.utterance("cousin"), [world.track("ada")]).lessons


def test_only_a_bounded_number_of_talking_visitors_are_remembered_as_strangers(world, arbiter):
    consider(arbiter, world.utterance("ada", FAINT), [world.track("ada")])
    consider(arbiter, world.utterance("ada", FAINT), silent=[world.track("visitor")])
    assert not arbiter.strangers()
    for visitor in range(2 * MAX_STRANGERS):
        consider(arbiter, world.utterance(visitor), [world.track(visitor)])
    assert {len(seen) for seen in arbiter.strangers().values()} == {MAX_STRANGERS}


def test_a_visitor_who_enrolls_is_a_stranger_no_longer(world, arbiter):
    consider(arbiter, world.utterance("cy"), [world.track("cy")])
    assert arbiter.strangers()
    arbiter.galleries = world.galleries("ada", "bea", "cy")
    assert not arbiter.strangers()


def test_someone_long_named_but_never_sure_needs_a_confirmation_until_sure_again(world, arbiter):
    for hour in range(2 * UNSURE_MEETINGS):
        arbiter.see("home", [replace(world.track("ada", UNSURE), first_s=3600 * hour)])
    assert {capture.modality for capture in arbiter.drifting()["ada"]} == {FACE}
    consider(arbiter, world.utterance("ada"))
    assert not arbiter.drifting()


def test_one_long_sitting_in_poor_light_is_not_drift(world, arbiter):
    track = world.track("ada", UNSURE)
    for second in range(0, 7200, 60):
        arbiter.see("home", [replace(track, last_s=second)])
    assert not arbiter.drifting()
