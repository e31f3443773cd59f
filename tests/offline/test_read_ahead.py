import threading
from contextlib import closing
from dataclasses import replace
from itertools import count
from unittest.mock import Mock

import numpy as np
import pytest

from kinfolk.errors import BadInputError
from kinfolk.offline.read_ahead import ReadAhead
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import read_sound
from kinfolk.values import SAMPLE_RATE_HZ
from tests.support import samples


def heard(networks, events):
    perception = Perception(networks, "", AvOffset.of_a_file())
    percepts = [*map(perception.step, events), perception.finish()]
    said = [encounter.utterance for percept in percepts for encounter in percept.heard]
    return [(each.start_s, each.end_s, each.flaws, each.embedding.tolist()) for each in said]


def test_the_pipeline_hears_the_same_without_embedding_anything_itself(networks):
    silence = np.zeros(SAMPLE_RATE_HZ, np.float32)
    voices = (read_sound(samples.recording(name)) for name in ("Ada", "Ben"))
    audio = np.concatenate([part for voice in voices for part in (voice, silence)])
    sounds = [Sound(i / SAMPLE_RATE_HZ, audio[i : i + 800]) for i in range(0, len(audio), 800)]
    threads, real = set(), networks.voice_embedder

    def embed(clip):
        threads.add(threading.current_thread())
        return real.embed(clip)

    watched = Mock(embed=embed, calibration=real.calibration)
    ahead = ReadAhead(replace(networks, voice_embedder=watched))
    assert heard(ahead.networks, ahead.events(iter(sounds))) == heard(networks, sounds) != []
    assert threading.current_thread() not in threads


def test_few_large_frames_are_decoded_ahead_and_no_thread_is_left(networks):
    pixels, numbers = ArrayPixels(np.zeros((2160, 3840, 3), np.uint8)), count()
    before = set(threading.enumerate())
    with closing(ReadAhead(networks).events(Frame(n, pixels) for n in numbers)) as events:
        assert next(events).at_s == 0
    assert next(numbers) <= 11
    assert set(threading.enumerate()) <= before


def test_the_decoder_s_error_reaches_the_caller(networks):
    def failing():
        yield Sound(0, np.zeros(800, np.float32))
        raise BadInputError("It is too long.")

    with pytest.raises(BadInputError, match="too long"):
        list(ReadAhead(networks).events(failing()))
