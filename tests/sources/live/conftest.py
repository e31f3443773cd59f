import logging

import pytest

from kinfolk.sources.live import capture


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(capture, "FIRST_RETRY_S", 0.1)
    monkeypatch.setattr(capture, "LAST_RETRY_S", 0.1)


@pytest.fixture
def logged(caplog):
    """Return a function that gives the levels of the lines logged so far."""
    caplog.set_level(logging.DEBUG, "kinfolk")
    return lambda: [record.levelname for record in caplog.records]
