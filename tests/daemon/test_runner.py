"""The household's changes reach live state, which one thread owns."""

import threading

import pytest

from kinfolk.daemon import pipeline_thread
from kinfolk.daemon.pipeline_thread import PipelineThread
from kinfolk.errors import UnresponsiveError
from tests.support.reviewing import running
from tests.support.samples import video
from tests.support.scenes import read_scene


@pytest.fixture
def home(enrolled, networks):
    with running(networks, enrolled.home.store_file) as home:
        home.play(read_scene(video("Ada")).sized(320, 240))
        assert here(home) == ["Ada"]
        yield home


def here(home):
    return [entry["person"] for entry in home.call("presence.who")]


def test_a_change_has_reached_the_rooms_when_it_returns(home):
    home.call("people.rename", {"old": "Ada", "new": "Adele"})
    assert here(home) == ["Adele"]
    told = []
    with home.runner.events.listening(told.append):
        home.call("people.forget", {"name": "Adele"})
    assert (here(home), home.call("presence.sightings")) == ([], [])
    assert [(e.topic, e.subject.person) for e in told if e.subject] == [("left", "Adele")]


def test_forgetting_does_not_wait_for_a_stuck_pipeline_and_holds_once_it_is_free(home, monkeypatch):
    monkeypatch.setattr(pipeline_thread, "STALLED_AFTER_S", 1.0)
    free = threading.Event()
    home.runner.thread.submit(free.wait)
    home.call("people.forget", {"name": "Ada"})
    assert list(home.household.names().values()) == ["Ben"]
    free.set()
    home.play(read_scene(video("Ada", 1)).sized(320, 240))
    assert "Ada" not in here(home)


def test_tasks_run_in_order_on_one_thread_and_their_errors_reach_the_caller():
    thread, ran = PipelineThread(lambda: None), []
    for number in range(5):
        thread.submit(lambda number=number: ran.append((number, threading.current_thread())))
    with pytest.raises(ZeroDivisionError):
        thread.call(lambda: 1 / 0)
    owner = thread.call(threading.current_thread)
    assert owner is not threading.current_thread()
    assert ran == [(number, owner) for number in range(5)]


def test_a_stall_that_lasts_is_an_error_for_the_watchdog():
    thread = PipelineThread(lambda: None)
    thread.look(pipeline_thread.STALLED_AFTER_S)
    assert thread.is_stalled
    with pytest.raises(UnresponsiveError, match="stuck for"):
        thread.look(pipeline_thread.GIVE_UP_AFTER_S)
