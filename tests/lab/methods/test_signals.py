"""Each method's own arithmetic, on signals whose answer is known."""

import time

import numpy as np
import pytest
from scipy import ndimage

from kinfolk.lab.methods import facesir, formants, fusions, gmm, wavelets
from kinfolk.lab.methods.eigenfaces import grey_face, nearest
from kinfolk.lab.methods.framing import face_box, head
from kinfolk.lab.methods.interface import Enrolled, Specimen
from kinfolk.lab.methods.radial_vote import RadialVote, majority
from kinfolk.lab.methods.remembering import cpu_s, remembered
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Crop
from kinfolk.words import Modality
from tests.support import voices


def heard(audio):
    return Specimen({Modality.VOICE: Clip(np.asarray(audio, np.float32))})


def tone(hz):
    return heard(np.sin(2 * np.pi * hz * np.arange(2 * SAMPLE_RATE_HZ) / SAMPLE_RATE_HZ))


@pytest.mark.parametrize("hz", [(285, 2373, 3088, 3900), (677, 1083, 2340, 3400)])
def test_a_synthetic_vowels_formants_are_found(hz):
    found = np.median(formants.formants(voices.vowel(hz)), axis=0)
    assert found == pytest.approx(hz[:3], abs=30)


def test_only_formants_near_a_vowel_are_kept():
    kept = formants.vowels(np.array([(285 + 46, 2373, 3088), (1500, 3000, 4500)]), reach=2)
    assert kept.tolist() == [[1, 0, 0, 0]]


@pytest.mark.parametrize("means", [True, False])
def test_a_vowel_scores_one_for_a_match_and_minus_one_for_none(means):
    mine, theirs = (voices.vowel(hz) for hz in voices.VOWELS_HZ[:2])
    score = formants.train(2, 0.5, means, Enrolled(((heard(mine),), (heard(theirs),))))
    assert score(heard(mine)).tolist() == [1, -1]
    assert score(heard(np.zeros(8000))).tolist() == [-np.inf, -np.inf]


def test_a_vowel_between_two_enrolled_ones_matches_their_mean_and_neither_frame():
    low, middle, high = (heard(voices.vowel((569, 1965 + hz, 2636))) for hz in (-100, 0, 100))
    enrolled = Enrolled(((low, high), (heard(np.zeros(8000)),)))
    assert formants.train(2, 0.4, True, enrolled)(middle).tolist() == [1, -1]
    assert formants.train(2, 0.4, False, enrolled)(middle).tolist() == [-1, -1]


@pytest.mark.parametrize("hz", [280, 1280, 6780])
def test_a_tones_energy_lies_in_the_wavelet_band_of_its_frequency(hz):
    shares = wavelets.band_shares(tone(hz))
    assert shares.mean(axis=0).argmax() == hz // 62.5


def test_the_wavelet_trees_have_the_published_sizes_and_shapes():
    high = np.where(np.arange(wavelets.BANDS) >= 96, 1, 0.01)
    trees = wavelets.octaves(high), wavelets.even(high), wavelets.irregular(high)
    assert [len(edges) - 1 for edges in trees] == [8, 64, 57]
    assert set(range(96, 129)) <= set(wavelets.irregular(high))
    assert wavelets.mel(6, high) == [0, 8, 16, 32, 64, 96, 128]


def test_the_radial_networks_each_learn_exclusive_or():
    corners = np.array([(0, 0), (1, 1), (0, 1), (1, 0)], float)
    rows = np.repeat(corners, 5, axis=0) + np.random.default_rng(0).normal(0, 0.02, (20, 2))
    vote = RadialVote(rows, np.repeat([0, 1], 10), spread=0.3)
    for corner, answer in zip(corners, np.eye(2)[[0, 0, 1, 1]], strict=True):
        assert vote.outputs(corner[None]) == pytest.approx(np.tile(answer, (3, 1)), abs=0.05)


def test_two_votes_of_three_name_and_three_different_ones_do_not():
    assert majority(np.eye(3)[[2, 0, 2]]).tolist() == [-np.inf, -np.inf, 2 / 3]
    assert np.isinf(majority(np.eye(3))).all()


def test_the_cepstra_do_not_depend_on_the_level():
    audio = voices.speech(0, 0)
    assert gmm.cepstra(heard(audio / 20)) == pytest.approx(gmm.cepstra(heard(audio)), abs=1e-2)


def test_an_eigenface_input_does_not_depend_on_the_light():
    face = voices.face(0, 0)
    bright, dim = (
        grey_face(25, head, Specimen({Modality.FACE: Crop(pixels, face.landmarks)}))
        for pixels in (face.pixels, face.pixels // 2)
    )
    assert bright @ dim == pytest.approx(1, abs=0.01)


def test_a_face_box_holds_the_features_and_none_of_the_background():
    pixels = np.full((112, 112, 3), 255, np.uint8)
    pixels[24:104, 16:96] = 100
    for x, y in voices.LANDMARKS.astype(int):
        pixels[y - 2 : y + 2, x - 2 : x + 2] = 0
    box = face_box(Crop(pixels, voices.LANDMARKS))
    assert box.max() == 100
    assert ndimage.label(box < 50)[1] == len(voices.LANDMARKS)


def test_a_face_is_matched_to_each_persons_mean_or_nearest_face():
    rows, owners = np.array([[0], [10], [4]]), np.array([0, 0, 1])
    assert nearest(rows, owners, means=True)(np.array([9])).tolist() == [-4, -5]
    assert nearest(rows, owners, means=False)(np.array([9])).tolist() == [-1, -5]


def test_the_late_fusions_follow_their_rules():
    agreeing, split = np.array([(0.9, 0.1), (0.6, 0.3)]), np.array([(0.9, 0.1), (0.3, 0.7)])
    accuracies = np.array([0.25, 0.75])
    assert fusions.both(agreeing, accuracies).tolist() == [0.6, -np.inf]
    assert np.isinf(fusions.both(split, accuracies)).all()
    assert fusions.either(split, accuracies).tolist() == [0.9, 0.7]
    assert fusions.weighted(split, accuracies) == pytest.approx([0.45, 0.55])


def test_facesirs_networks_have_the_thesiss_parameter_counts():
    pytest.importorskip("tensorflow")
    face = facesir.picture(voices.specimen(0, 0)).shape[1:]
    voice = facesir.stacks(voices.specimen(0, 0)).shape[1:]
    assert facesir.build(face, facesir.FACE_CHANNELS, [64], 2).count_params() == 3_752_162
    assert facesir.build(face, facesir.FACE_CHANNELS, [128, 64], 2).count_params() == 7_446_882
    assert facesir.build(voice, facesir.VOICE_CHANNELS, [64], 3).count_params() == 143_011


def test_shared_work_is_done_once_and_timed_each_time(monkeypatch):
    ticks = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: ticks[0])

    @remembered
    def work(_):
        ticks[0] += 3

    specimen, began_s = Specimen({}), cpu_s()
    work(specimen)
    work(specimen)
    assert (ticks[0], cpu_s() - began_s) == pytest.approx((3, 6))
