from functools import cache

import pytest

from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.perception import Perception
from tests.support.scenes import read_scene


@pytest.fixture
def perception(networks):
    return Perception(networks, "kitchen", AvOffset())


@pytest.fixture(scope="module")
def clip(data):
    """A real recording, by the start of its path and its place among those that start so."""
    return cache(lambda start, take=0: read_scene(sorted(data.glob(f"{start}*"))[take]))
