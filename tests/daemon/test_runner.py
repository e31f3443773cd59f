"""The household's changes reach live state, which one thread owns."""

import threading
from unittest.mock import Mock

import pytest

from kinfolk.clock import now_s
from kinfolk.daemon import pipeline_thread
from kinfolk.daemon.pipeline_thread import PipelineThread
from kinfolk.daemon.satellite import Command
from kinfolk.daemon.satellite_stream import Chunk
from kinfolk.errors import StoreError, UnresponsiveError
from kinfolk.pipeline.events import Speech
from kinfolk.sensing.commands import CommandUnderWay
from tests.support.reviewing import running
from tests.support.samples import speech, video
from tests.support.satellite import pcm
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


def test_a_name_that_is_forgotten_before_the_transcript_comes_is_not_given(home):
    command = Command(home.runner, "Kitchen")
    command.hear(Chunk(now_s(), pcm(speech("Ben", seconds=2))))
    command.end()
    command.settled.result(60)
    assert command.announce() == "Ben"
    home.call("people.forget", {"name": "Ben"})
    assert command.announce() is None
    assert home.runner.last_command("Kitchen").id is None


def test_a_guess_is_forgotten_with_the_person(home):
    room = home.runner.rooms["Kitchen"]
    guess = Speech(None, None, "Kitchen", 0.0, (), 0.0, 1.0, likely="Ben", likely_confidence=0.6)
    room.last_speech = room.last_command = now_s(), guess
    home.call("people.forget", {"name": "Ada"})
    assert home.runner.last_command("Kitchen").likely == "Ben"
    home.call("people.forget", {"name": "Ben"})
    assert home.runner.last_command("Kitchen").likely is None
    assert home.runner.last_speech("Kitchen", 60).likely_confidence == 0


def test_somebody_is_forgotten_in_the_rooms_though_the_refit_fails(home, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(StoreError):  # noqa: PT012
        patched.setattr(home.household, "rejections", Mock(side_effect=StoreError("injected")))
        home.call("people.forget", {"name": "Ada"})
    assert here(home) == []
    home.play(read_scene(video("Ada", 1)).sized(320, 240))
    assert "Ada" not in here(home)


@pytest.mark.parametrize("call", [["presence.pause"], ["people.forget", {"name": "Ada"}]])
def test_a_stuck_pipeline_shows_no_picture_after_a_pause_or_forgetting(home, monkeypatch, call):
    home.visitor("Eli")
    assert home.call("review.waiting")
    monkeypatch.setattr(pipeline_thread, "STALLED_AFTER_S", 0.5)
    free = threading.Event()
    home.runner.thread.submit(free.wait)
    home.call(*call)
    assert home.call("review.waiting") == []
    assert call[0] != "presence.pause" or home.call("cameras.preview") is None
    free.set()


def test_a_command_that_overtakes_waiting_frames_ends_no_stay(home):
    room, later_s = home.runner.rooms["Kitchen"], now_s() + 40
    result = home.runner.thread.call(lambda: room.step(CommandUnderWay(later_s, later_s)))
    assert (result.moves, here(home)) == ((), ["Ada"])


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
