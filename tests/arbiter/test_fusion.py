from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from kinfolk.arbiter.recognition.fusion import main_person
from kinfolk.values import Verdict
from tests.support.vectors import FACE, VOICE, World, fit

WORLD = World()
GALLERIES = WORLD.galleries("ada", "bea")


def judged(modality, name, cosine=0.85):
    """A verdict on a sample at exactly this cosine to the member's mean."""
    gallery = GALLERIES.fitted[modality]
    known = name in gallery.people
    centre = gallery.means[gallery.people.index(name)] if known else WORLD.direction(name, modality)
    return GALLERIES.judge_embedding(modality, World(seed=1).near(centre, cosine), 3)


def test_a_file_with_one_modality_is_judged_by_it():
    assert main_person(judged(FACE, "ada"), None).person_id == "ada"
    assert main_person(None, judged(VOICE, "bea")).person_id == "bea"
    assert main_person(None, None) == Verdict()


def test_two_faint_modalities_that_agree_give_a_name_that_neither_gives_alone():
    def faint(name):
        return Verdict(None, 0.78, False, name, 0.4, {"ada": -9.0, "bea": -9.0, name: 1.3})

    face, voice = faint("ada"), faint("ada")
    assert main_person(face, voice).person_id == "ada"
    assert main_person(face, faint("bea")).person_id is None


@given(st.floats(0.3, 0.99))
def test_a_clear_strangers_face_is_not_named_however_like_a_member_the_voice_is(cosine):
    assert main_person(judged(FACE, "visitor"), judged(VOICE, "ada", cosine)).person_id is None


@given(st.sampled_from(["bea", "television"]), st.floats(0.3, 0.99))
def test_a_clear_face_keeps_its_name_whoever_is_heard(heard, cosine):
    assert main_person(judged(FACE, "ada"), judged(VOICE, heard, cosine)).person_id == "ada"


def test_someone_enrolled_by_voice_alone_is_named_in_a_video():
    galleries = fit(WORLD.references("ada") + WORLD.references("cy", modalities=[VOICE]))
    face = galleries.judge_embedding(FACE, WORLD.sample("cy", FACE))
    assert main_person(face, galleries.judge_voice(WORLD.utterance("cy"))).person_id == "cy"


def test_only_a_covered_face_takes_its_name_from_the_voice_against_its_own_odds():
    face = Verdict(None, 0.2, False, "ada", 0.3, {"ada": -1.4, "bea": -9.0})
    assert main_person(face, judged(VOICE, "ada")).person_id is None
    assert main_person(replace(face, poor=True), judged(VOICE, "ada")).person_id == "ada"


def test_the_voice_of_a_member_with_no_face_sample_counts_against_a_doubtful_face():
    face = Verdict("ada", 0.92, False, "ada", 0.4, {"ada": 2.5})
    voice = Verdict("cy", 0.99, True, "cy", 0.8, {"ada": -9.0, "cy": 9.0})
    assert main_person(face, voice).person_id is None
