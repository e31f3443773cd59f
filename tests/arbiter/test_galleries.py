from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Cohort
from kinfolk.values import Reference, Rejection, Verdict
from kinfolk.words import Flaw, Origin
from tests.support.vectors import CALIBRATIONS, FACE, VOICE, World, fit


def names(galleries, embeddings, modality=FACE):
    return [galleries.judge_embedding(modality, e, 3).person_id for e in embeddings]


def test_nobody_enrolled_makes_everyone_unknown():
    world = World()
    track = world.track("ada")
    assert fit([]).judge_faces([track]) == {track.id: Verdict()}
    assert fit([]).judge_voice(world.utterance("ada")) == Verdict()


@pytest.mark.parametrize(("people", "samples"), [(1, 1), (2, 1), (3, 5), (150, 2)])
def test_members_are_named_and_visitors_are_not(people, samples):
    world = World()
    members = [f"member {i}" for i in range(people)]
    galleries = fit([r for name in members for r in world.references(name, samples, [FACE])])
    assert names(galleries, [world.sample(name, FACE) for name in members]) == members
    assert set(names(galleries, [world.sample(i, FACE) for i in range(100)])) == {None}


def test_five_samples_hold_their_own_against_a_similar_persons_500():
    world = World()
    world.resemble("bea", "ada", 0.6)
    galleries = fit(world.references("ada", 500, [FACE]) + world.references("bea", 5, [FACE]))
    for name in "ada", "bea":
        assert set(names(galleries, [world.sample(name, FACE) for _ in range(50)])) == {name}


@pytest.mark.parametrize("flaw", [Flaw.FAR, Flaw.BLURRED, Flaw.DOUBTFUL])
def test_a_poor_glimpse_of_a_turned_head_names_nobody(flaw):
    world = World()
    galleries = world.galleries("ada", "bea")

    def name(flaws, frontal):
        track = world.track("ada", flaws=flaws)
        track = replace(track, looks=(replace(track.looks[0], frontal=frontal),))
        return galleries.judge_faces([track])[track.id].person_id

    assert name([flaw], frontal=True) == name([], frontal=False) == "ada"
    assert name([flaw], frontal=False) is None


def test_a_near_tie_is_unknown():
    world = World()
    galleries = world.galleries("ada", "bea")
    verdict = galleries.judge_embedding(FACE, unit(galleries.fitted[FACE].means.sum(axis=0)))
    assert verdict.similarity > 0.6
    assert verdict.person_id is None


def test_members_who_are_easily_confused_are_reported_and_need_a_wider_lead():
    def least_lead_named(likeness):
        world = World()
        world.resemble("bea", "ada", likeness, [VOICE])
        galleries = world.galleries("ada", "bea")
        ada, bea = galleries.fitted[VOICE].means
        blends = (unit(share * ada + (1 - share) * bea) for share in np.linspace(0.5, 1, 200))
        verdicts = (galleries.judge_embedding(VOICE, blend, 3) for blend in blends)
        named = next(verdict for verdict in verdicts if verdict.person_id)
        return named.log_odds["ada"] - named.log_odds["bea"], galleries.confusions()

    usual, nobody = least_lead_named(0.1)
    wider, [confusion] = least_lead_named(0.75)
    assert wider > usual + 1
    assert not nobody
    assert (confusion.person_id, confusion.other_id, confusion.modality) == ("ada", "bea", VOICE)


@given(st.lists(st.tuples(st.sampled_from("abx"), st.floats(0.3, 0.99)), max_size=8))
def test_no_name_is_given_twice(faces):
    world = World()
    verdicts = world.galleries("a", "b").judge_faces([world.track(*face) for face in faces])
    named = [verdict.person_id for verdict in verdicts.values() if verdict.person_id]
    assert len(named) == len(set(named))
    assert len(verdicts) == len(faces)


def test_the_better_claim_has_the_name_and_a_living_face_beats_a_portrait():
    world = World()
    galleries = world.galleries("ada")
    clear, faint = world.track("ada", 0.9), world.track("ada", 0.7)
    assert galleries.judge_faces([faint, clear])[clear.id].person_id == "ada"
    assert galleries.judge_faces([faint, replace(clear, alive=False)])[faint.id].person_id == "ada"


def test_two_faces_with_equal_claims_are_both_unknown_unless_one_mirrors_the_other():
    world = World()
    galleries = world.galleries("ada")
    world.directions["twin", FACE] = galleries.fitted[FACE].means[0]
    one, other = world.track("twin", 0.7), world.track("twin", 0.7)
    assert [v.person_id for v in galleries.judge_faces([one, other]).values()] == [None, None]
    mirrored = galleries.judge_faces([one, replace(one, id=0)])
    assert {verdict.person_id for verdict in mirrored.values()} == {"ada", None}


def test_faint_looks_add_up_over_a_track_and_flawed_ones_do_not_dilute_it():
    world = World()
    galleries = world.galleries("ada")
    faint = [world.track("ada", 0.36) for _ in range(5)]
    assert not any(galleries.judge_faces([track])[track.id].person_id for track in faint)
    gathered = replace(faint[0], looks=tuple(track.looks[0] for track in faint))
    assert galleries.judge_faces([gathered])[gathered.id].person_id == "ada"
    blurs = [world.track("wall", flaws=[Flaw.BLURRED]).looks[0] for _ in range(5)]
    mostly_blurred = replace(gathered, looks=(*world.track("ada").looks, *blurs))
    assert galleries.judge_faces([mostly_blurred])[gathered.id].person_id == "ada"


def test_a_rejection_makes_similar_samples_unknown_while_the_real_person_still_matches():
    world = World()
    world.resemble("cousin", "ada", 0.7)
    references = world.references("ada")
    cousins = [world.sample("cousin", FACE) for _ in range(30)]
    assert set(names(fit(references), cousins)) == {"ada"}
    corrected = fit(references, [Rejection("ada", FACE, world.sample("cousin", FACE))])
    assert set(names(corrected, cousins)) == {None}
    assert set(names(corrected, [world.sample("ada", FACE) for _ in range(30)])) == {"ada"}


def test_learned_samples_bring_a_name_but_never_make_a_teacher():
    world = World()
    world.resemble("ada in glasses", "ada", 0.5)
    learned = world.references("ada in glasses", 10, [FACE], Origin.LEARNED)
    probe = world.sample("ada in glasses", FACE)

    def verdict(origin):
        own = [replace(r, person_id="ada", origin=origin) for r in learned]
        return fit(world.references("ada") + own).judge_embedding(FACE, probe)

    assert (verdict(Origin.LEARNED).person_id, verdict(Origin.LEARNED).sure) == ("ada", False)
    assert verdict(Origin.CONFIRMED).sure


@pytest.mark.parametrize("looks", [["hat"], ["hat", "glasses", "dusk"]])
def test_learning_a_look_does_not_admit_strangers_who_share_it(looks):
    world = World()

    def seen(name, look):
        return unit(1.1 * world.direction(look, FACE) + world.sample(name, FACE))

    learned = [Reference(0, "ada", FACE, Origin.LEARNED, seen("ada", x)[None]) for x in looks * 4]
    galleries = fit(world.references("ada", 2) + learned)
    for look in looks:
        assert names(galleries, [seen("visitor", look), seen("ada", look)]) == [None, "ada"]


def test_a_first_voice_lesson_is_not_taken_for_the_room_and_erased():
    world = World()
    world.resemble("hoarse ada", "ada", 0.4)
    (learned,) = world.references("hoarse ada", 1, [VOICE], Origin.LEARNED)
    enrolled, probe = world.references("ada", 3), world.sample("hoarse ada", VOICE)

    def similarity(origin):
        lesson = replace(learned, person_id="ada", origin=origin)
        return fit([*enrolled, lesson]).judge_embedding(VOICE, probe).similarity

    assert similarity(Origin.LEARNED) == pytest.approx(similarity(Origin.ENROLLED), abs=0.01)


def test_what_all_members_have_in_common_counts_for_less():
    world = World()

    def heard(name):
        return unit(1.3 * world.direction("microphone", VOICE) + world.sample(name, VOICE))

    references = [Reference(0, n, VOICE, Origin.ENROLLED, heard(n)[None]) for n in "abcde" * 5]
    terms = fit(references).fitted[VOICE].features(np.array([heard("a"), heard("visitor")]), 3.0)
    (own, own_contrast), (other, other_contrast) = terms[:, 0, 1:3]
    assert own_contrast - other_contrast > 1.5 * (own - other) > 0


def test_a_direction_that_all_children_share_does_not_make_them_one_person():
    world = World()
    childhood = world.direction("childhood", FACE)

    def child(name):
        return unit(1.2 * childhood + world.sample(name, FACE))

    references = [Reference(i, "ada", FACE, Origin.ENROLLED, child("ada")[None]) for i in range(5)]
    assert names(fit(references), [child("friend")]) == ["ada"]
    aware = {FACE: replace(CALIBRATIONS[FACE], shared=(tuple(childhood.tolist()),))}
    galleries = Galleries.fit(references, [], aware)
    assert names(galleries, [child("friend"), child("ada")]) == [None, "ada"]


def test_a_clear_profile_gains_odds_only_against_frontal_samples():
    world = World()
    calibrations = {FACE: replace(CALIBRATIONS[FACE], profile_odds=2)}
    frontal = world.references("ada", modalities=[FACE])
    [look] = world.track("ada", 0.5).looks

    def gain(references, *flaws):
        judge = Galleries.fit(references, (), calibrations).judge_looks
        turned = replace(look, profile=True, flaws=frozenset(flaws))
        return judge([turned]).log_odds["ada"] - judge([look]).log_odds["ada"]

    assert gain(frontal) == pytest.approx(2)
    assert gain(frontal, Flaw.BLURRED) == gain([replace(r, profile=True) for r in frontal]) == 0


def test_covered_eyes_withhold_a_doubtful_name_but_not_the_leaning():
    world = World()
    references = world.references("ada", modalities=[FACE])
    doubtful, clear = world.sample("ada", FACE, 0.58), world.sample("ada", FACE)

    def judge(embedding, bias):
        cover = (*np.zeros(len(embedding)), bias)
        calibration = replace(CALIBRATIONS[FACE], cover=cover, cover_odds=(4, 4))
        return Galleries.fit(references, (), {FACE: calibration}).judge_embedding(FACE, embedding)

    bare, covered = judge(doubtful, -20), judge(doubtful, 20)
    assert (bare.person_id, covered.person_id, judge(clear, 20).person_id) == ("ada", None, "ada")
    assert covered.confidence == pytest.approx(bare.confidence)


def test_only_members_of_a_cohort_need_more_evidence():
    world = World()
    references = [r for name in ("child", "adult") for r in world.references(name, 5, [VOICE])]
    cohort = Cohort(tuple(world.direction("child", VOICE).tolist()), least=0.5, doubt=2.0)
    doubting = {VOICE: replace(CALIBRATIONS[VOICE], cohorts=(cohort,))}
    said = world.utterance("child")
    before, after = (
        Galleries.fit(references, (), calibrations).judge_voice(said).log_odds
        for calibrations in (CALIBRATIONS, doubting)
    )
    assert after == pytest.approx({"child": before["child"] - 2, "adult": before["adult"]})


def test_a_member_who_has_learned_needs_more_evidence_by_the_share_that_is_learned():
    world = World()
    learned = world.references("ada", 15, [VOICE], Origin.LEARNED)
    references = world.references("ada") + learned + world.references("bea")
    doubting = CALIBRATIONS | {VOICE: replace(CALIBRATIONS[VOICE], learned_doubt=2)}
    said = world.utterance("visitor")
    plain = fit(references).judge_voice(said).log_odds
    doubted = Galleries.fit(references, (), doubting).judge_voice(said).log_odds
    assert doubted == pytest.approx({"ada": plain["ada"] - 2 * 0.75**2, "bea": plain["bea"]})
