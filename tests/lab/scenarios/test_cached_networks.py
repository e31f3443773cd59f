from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES
from kinfolk.lab.array_cache import ArrayCache
from kinfolk.lab.scenarios.cached_networks import cached
from kinfolk.values import Box, Clip, Figure
from tests.support import samples


@pytest.fixture
def cache(tmp_path):
    with closing(ArrayCache(tmp_path / "outputs.db")) as cache:
        yield cache


def test_a_picture_is_searched_once_and_gives_the_same_faces(networks, cache):
    picture = samples.picture("Ada")
    [face] = cached(networks, cache).face_detector.detect(picture)
    assert cached(networks, cache).face_detector.detect(picture * 0) == []
    blind = cached(replace(networks, face_detector=None), cache).face_detector
    [again] = blind.detect(picture)
    assert (again.box, again.score) == (face.box, face.score)
    assert np.array_equal(again.landmarks, networks.face_detector.detect(picture)[0].landmarks)
    assert blind.detect(picture * 0) == []


def test_bodies_are_kept_but_only_while_the_person_detector_has_its_file(networks, cache):
    def detect(answer):
        detector = SimpleNamespace(detect=lambda _: answer)
        wrapped = cached(replace(networks, person_detector=detector), cache).person_detector
        return wrapped.detect(np.zeros((4, 4, 3), np.uint8))

    found = [Figure(Box(1, 2, 3, 4), 0.5)]
    assert [detect(None), detect(found), detect([]), detect(None)] == [None, found, found, None]
    assert cached(replace(networks, person_detector=None), cache).person_detector is None


def test_an_embedding_is_found_only_under_its_own_model(networks, cache):
    def embed(key, answer):
        model = SimpleNamespace(key=key, calibration=None, embed=lambda _: np.array([answer]))
        return cached(replace(networks, voice_embedder=model), cache).embed(Clip(np.ones(9)))[0]

    assert [embed("one", 1), embed("one", 2), embed("other", 3)] == [1, 1, 3]


def test_speech_detection_that_leaves_the_cached_path_still_remembers_what_it_heard(
    networks, cache
):
    def probabilities(vad, parts):
        stream = vad.stream()
        return np.concatenate([stream.probabilities(part) for part in parts])

    parts = samples.speech("Ada")[: 60 * SPEECH_WINDOW_SAMPLES].reshape(6, -1)
    for order in [0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 4, 5, 3], [3, 2]:
        found = probabilities(cached(networks, cache).vad, parts[order])
        assert np.array_equal(found, probabilities(networks.vad, parts[order]))
