"""A household of constructed people, enrolled once for the whole run and then copied."""

import shutil

import pytest

from tests.support import samples
from tests.support.command import Kinfolk


@pytest.fixture(scope="session")
def _enrolled_store(tmp_path_factory):
    kinfolk = Kinfolk(tmp_path_factory.mktemp("enrolled") / "home")
    for name in ("Ada", "Ben"):
        kinfolk("enroll", name, samples.enrollment(name))
    return kinfolk.home.store_file


@pytest.fixture
def enrolled(kinfolk, _enrolled_store):
    """The command, in a home where Ada and Ben are enrolled."""
    shutil.copy(_enrolled_store, kinfolk.home.store_file)
    return kinfolk
