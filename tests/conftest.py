import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kinfolk.settings import Models
from tests.support.command import CACHE, Kinfolk

pytest_plugins = ["tests.support.figures", "tests.support.households"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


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
