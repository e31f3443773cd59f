"""Enrolling by talking to a satellite."""

import subprocess
import threading
from contextlib import closing, contextmanager

import pytest

from kinfolk.daemon import satellite_enrollment
from kinfolk.errors import RefusedError
from kinfolk.frontends.operations import satellites
from kinfolk.frontends.wyoming import relay
from tests.support.samples import speech
from tests.support.satellite import TEXT, Recogniser, say
from tests.support.servers import accepts, free_port, wait_for
from tests.support.whole_home import FIRST, SECOND, THIRD, opened_home, proxied, room, running


@pytest.fixture
def home(enrolled, networks, monkeypatch):
    monkeypatch.setattr(relay, "IDENTIFY_WITHIN_S", 30)
    (kitchen, port), (study, other_port) = proxied("kitchen"), proxied("study")
    with Recogniser() as recogniser:
        toml = f"{kitchen}{study}{recogniser.settings}prefix = true"
        with running(enrolled.home.data_folder, toml, networks) as opened:
            yield opened, recogniser, port, other_port


@contextmanager
def armed(opened, name):
    with closing(satellites.enroll(opened, name, "kitchen")) as items:
        next(items)
        yield items


def until(items, condition):
    return wait_for(lambda: condition(item := next(items)) and item)


def test_a_voice_is_enrolled_without_others_and_nothing_is_run(home):
    opened, recogniser, port, other_port = home
    with armed(opened, THIRD) as items:
        assert say(port, speech(FIRST, seconds=3)) == ""
        assert FIRST in until(items, lambda progress: progress.advice).advice[0]
        assert say(port, speech(THIRD, seconds=8)) == ""
        assert not recogniser.heard
        assert not opened.runner.last_speech("", 60)
        assert say(other_port, speech(SECOND, seconds=2)) == f"[{SECOND}] {TEXT}"
        until(items, lambda progress: progress.speech_s > 5)
        opened.control.end_enrollment(opened.household.settings.room("kitchen"))
        *_, enrolled = items
    assert "Left out" in enrolled.notes[0]
    sources = {sample.source for sample in opened.household.store.samples.all(enrolled.id)}
    assert sources == {"satellite in kitchen"}
    for name in (THIRD, FIRST):
        assert say(port, speech(name, take=3, seconds=2)) == f"[{name}] {TEXT}"


@pytest.mark.parametrize("end", ["abandoned", "ARMED_S", "QUIET_S", "paused"])
def test_an_enrollment_that_is_not_finished_stores_nothing_and_disarms(home, monkeypatch, end):
    opened, _, port, _ = home
    if end == "ARMED_S":
        monkeypatch.setattr(satellite_enrollment, "QUIET_S", 1e6)
    with armed(opened, THIRD) as items:
        say(port, speech(THIRD, seconds=3))
        until(items, lambda progress: progress.speech_s > 2)
        if end == "paused":
            opened.control.pause(0)
        elif end != "abandoned":
            later_s = satellite_enrollment.now_s() + getattr(satellite_enrollment, end)
            monkeypatch.setattr(satellite_enrollment, "now_s", lambda: later_s)
        if end != "abandoned":
            with pytest.raises(RefusedError, match=r"out of time|paused"):
                list(items)
    assert opened.household.find(THIRD) is None
    assert say(port, speech(THIRD, seconds=2)) == TEXT


def test_a_member_cannot_be_enrolled_under_a_second_name(home):
    opened, _, port, _ = home
    with armed(opened, "Alias") as items:
        say(port, speech(FIRST, seconds=3))
        until(items, lambda progress: progress.advice)
        with pytest.raises(RefusedError, match="Somebody is being enrolled"):
            next(satellites.enroll(opened, THIRD, "kitchen"))
        opened.control.end_enrollment(opened.household.settings.room("kitchen"))
        with pytest.raises(RefusedError, match=f"enrolled already, as {FIRST}"):
            list(items)


def test_the_satellite_is_used_in_a_room_that_is_named_or_has_nothing_else(tmp_path, networks):
    toml = proxied("kitchen", microphone="default")[0] + room("hall", microphone="default")
    with opened_home(tmp_path, f'{toml}[wyoming]\nrecogniser = "x:1"', networks) as opened:
        chosen = [satellites.enrolls(opened.household, name) for name in ("", "Kitchen", "hall")]
    assert chosen == [False, True, False]


def test_the_command_enrolls_by_satellite_with_no_daemon_running(kinfolk):
    kitchen, port = proxied("kitchen")
    kinfolk.configure(f'{kitchen}[wyoming]\nrecogniser = "tcp://127.0.0.1:{free_port()}"')
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with kinfolk.spawn("enroll", THIRD, "--room", "kitchen", **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        assert any("wake word" in line for line in process.stderr)
        assert [say(port, speech(THIRD, take, 18)) for take in range(2)] == ["", ""]
        said = process.communicate()[0]
        watchdog.cancel()
    assert f"Enrolled {THIRD}" in said
    assert kinfolk.json("people")[0]["speech_s"] >= 24
    assert not accepts(port)
