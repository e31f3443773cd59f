import os
import signal
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from kinfolk.settings import Models
from tests.support.command import CACHE, Kinfolk

pytest_plugins = ["tests.support.figures", "tests.support.households"]

# A run that a script started in the background would hand down a deafness to Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=2000
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _examples_that_depend_on_the_seed_alone():
    """Hypothesis also draws the literals of whichever modules a worker happens to have imported."""
    draw = providers.Constants if settings().derandomize else providers._get_local_constants
    with patch.object(providers, "_get_local_constants", draw):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings. Tests that need it are skipped without it."""
    if not os.environ.get("KINFOLK_DATA"):
        pytest.skip("KINFOLK_DATA does not name a folder of real recordings")
    return Path(os.environ["KINFOLK_DATA"]).absolute()


@pytest.fixture(scope="session")
def models():
    return CACHE / "models"


@pytest.fixture(scope="session")
def networks(models):
    from kinfolk.embeddings.registry import load_networks

    return load_networks(Models(folder=models), CACHE)


@pytest.fixture
def kinfolk(tmp_path):
    return Kinfolk(tmp_path / "home")
