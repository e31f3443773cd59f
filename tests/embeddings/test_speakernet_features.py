import numpy as np
import pytest

from kinfolk.embeddings.speakernet_features import (
    WINDOW_SAMPLES,
    remove_noise,
    remove_silence,
    windows,
)
from kinfolk.values import SAMPLE_RATE_HZ
from tests.support import voices

PAUSE = np.zeros(SAMPLE_RATE_HZ, np.float32)


def test_steady_noise_is_lowered_and_the_speech_kept():
    clean = np.concatenate([PAUSE, voices.speech(0, 0)])
    noise = np.random.default_rng(0).normal(0, 0.02, len(clean)).astype(np.float32)
    assert (remove_noise(clean + noise) - clean).std() < 0.6 * noise.std()


def test_pauses_are_removed():
    speech = voices.speech(0, 0)
    assert len(remove_silence(np.concatenate([PAUSE, speech, PAUSE]))) == len(speech)


def test_a_window_is_the_published_655_ms():
    assert WINDOW_SAMPLES / SAMPLE_RATE_HZ == 0.655
    assert windows(voices.speech(0, 0)).shape == (4, 64, 64, 3)


@pytest.mark.parametrize("audio", [PAUSE, PAUSE[:0], PAUSE[:10] + 0.5])
def test_next_to_no_sound_still_gives_a_window_of_numbers(audio):
    found = windows(audio)
    assert len(found)
    assert np.isfinite(found).all()
