from functools import cache

import pytest

from kinfolk.sensing.active_speaker.av_offset import ClockOffset
from kinfolk.sensing.perception import Senses
from tests.support.scenes import read_scene


@pytest.fixture
def senses(networks):
    return Senses(networks, "kitchen", ClockOffset())


@pytest.fixture(scope="module")
def clip(data):
    """A real recording, by the start of its path and its place among those that start so."""
    return cache(lambda start, take=0: read_scene(sorted(data.glob(f"{start}*"))[take]))
