"""The main job, with the real daemon between a real sound server and a real bus."""

import subprocess
import time
from dataclasses import replace

import pytest

from tests.support import samples
from tests.support.bus import Bus
from tests.support.clients import SERVICE, ask, lines_of, read, signals
from tests.support.looping import playing
from tests.support.mjpeg import Mjpeg
from tests.support.pulse import Pulse
from tests.support.scenes import joined, read_scene
from tests.support.servers import wait_for

QUICK_TO_LEAVE = "[presence]\nleave_after_s = 2\n[learning]\nevery_s = 1\n"


@pytest.fixture
def bus(kinfolk):
    with Bus() as bus:
        kinfolk.env |= bus.env
        yield bus


def film(path, *videos):
    return joined(*map(read_scene, videos)).write(path)


def here(bus):
    return [entry["person"] for entry in ask(bus, "WhoIsHere", "s", "")]


def test_a_real_person_is_named_on_the_bus_and_a_visitor_is_not(kinfolk, bus, data, tmp_path):
    member, visitor = (data / "deepfaketimit" / name for name in ("mrjo0", "mgwt0"))
    kinfolk("enroll", "Rob", *sorted(member.glob("session1-*"))[:4])
    for folder, expected in ((member, "Rob"), (visitor, "")):
        scene = joined(*map(read_scene, sorted(folder.glob("session[23]-*"))))
        camera = scene.write(tmp_path / f"{folder.name}.mkv")
        with Pulse() as pulse, signals(bus) as told:
            kinfolk.env |= pulse.env
            with kinfolk.daemon("--camera", camera):
                wait_for(lambda: {s["state"] for s in read(bus, "Sensors")} == {"working"})
                pulse.play(replace(scene, frames=()).write(tmp_path / f"{folder.name}.wav"))
                wait_for(lambda: here(bus) == [expected], "the face")  # noqa: B023
                wait_for(lambda: len(told("Spoke")) >= 2, "the voice")
                wait_for(lambda: ask(bus, "WhoSpoke", "sd", "", 60)["person"] == expected)  # noqa: B023
                named = {body[0]["person"] for body in told("Arrived") + told("Spoke")}
                assert named - {""} == {expected} - {""}


def test_the_bus_tells_of_arrival_speech_lessons_and_departure(kinfolk, bus, tmp_path):
    kinfolk("enroll", "Zoë <b>", *samples.enrollment("Ada").glob("*.jpg"))
    kinfolk.configure(QUICK_TO_LEAVE)
    video = film(tmp_path / "ada.mkv", *(samples.video("Ada", take) for take in range(5)))
    with signals(bus) as told, kinfolk.daemon("--camera", video, "--microphone", video):
        wait_for(lambda: read(bus, "Present") == ["Zoë <b>"], "the name")
        (on_bus,), (printed,) = ask(bus, "WhoIsHere", "s", "HOME"), kinfolk.json("who")
        assert on_bus.keys() == printed.keys()
        assert (on_bus["room"], on_bus["nearest"]) == ("home", True)
        assert (on_bus["held_by"], on_bus["card"], printed["card"]) == ("face", "", None)
        assert read(bus, "Occupied") == ["home"]
        assert on_bus["confidence"] > 0.9
        assert abs(on_bus["last_seen"] - time.time()) < 30
        assert ask(bus, "ListPeople") == kinfolk.json("people")

        wait_for(lambda: told("Left"), "the end of the video", 90)
        assert len(told("Arrived")) == 1
        assert told("Left")[0][0]["reason"] == "sensor_lost"
        assert told("Spoke")
        learned = wait_for(lambda: told("Learned"), "a lesson")[0][0]
        assert (learned["person"], learned["taught_by"]) == ("Zoë <b>", "face")
        assert ask(bus, "WhoSpoke", "sd", "", 0.5) == {}
        changes = [body[1]["Present"] for body in told("PropertiesChanged") if "Present" in body[1]]
        assert changes == [["Zoë <b>"], []]
        rooms = lambda: [b[1]["Occupied"] for b in told("PropertiesChanged") if "Occupied" in b[1]]  # noqa: E731
        wait_for(lambda: rooms() == [["home"], []], "the room to be vacated")


def test_misuse_of_the_bus_gets_named_errors(kinfolk, bus):
    def error(method, *arguments):
        name, path, interface = SERVICE
        command = ["gdbus", "call", "--address", bus.address, "-d", name, "-o", path, "-m"]
        words = [*command, f"{interface}.{method}", "--", *arguments]
        return subprocess.run(words, capture_output=True, text=True).stderr

    with kinfolk.daemon():
        assert "org.kinfolk.Identity1.Error.NotFound" in error("WhoIsHere", "attic")
        for seconds in ("-1", "nan", "1e300"):
            assert "org.kinfolk.Identity1.Error.BadInput" in error("Pause", seconds)
        assert here(bus) == []
        assert read(bus, "Paused") is False


@pytest.fixture
def watching_ben():
    """A camera's address. Unlike a file, it never runs out on a slow machine.

    A stranger needs frontal looks. Half of Ada's are not, and looks can fall in step with a loop.
    """
    with Mjpeg(playing("Ben")) as camera:
        yield camera.url


def test_changes_and_pauses_reach_those_who_follow(enrolled, bus, watching_ben):
    words = ("--camera", watching_ben, "--microphone", "none")

    def next_is(event, person, reason=None):
        told = wait_for(lambda: events and events.pop(0), event)
        assert (told["event"], told["person"], told.get("reason")) == (event, person, reason)

    follower = enrolled.spawn("who", "--follow", "--json", stdout=subprocess.PIPE)
    with lines_of(follower) as events:
        with enrolled.daemon(*words):
            assert wait_for(lambda: events and events.pop(0))["event"] in ("present", "arrived")
            enrolled("rename", "Ben", "Eve")
            assert read(bus, "Present") == ["Eve"]
            ask(bus, "Pause", "d", 0)
            next_is("left", "Eve", "paused")
            assert here(bus) == []
            ask(bus, "Resume")
            next_is("arrived", "Eve")
        next_is("left", "Eve", "sensor_lost")
        with enrolled.daemon(*words):
            assert wait_for(lambda: events and events.pop(0))["person"] == "Eve"
            enrolled("reject", enrolled.json("sightings")[0]["id"])
            next_is("left", "Eve", "gone")
            next_is("arrived", None)
            assert enrolled.json("identify", samples.photo("Ada"))[0]["person"] == "Ada"
            enrolled("undo")
            wait_for(lambda: here(bus) == ["Eve"], "the name to return")
            enrolled("forget", "Eve", "--yes")
            assert "Eve" not in here(bus)


def test_commands_do_the_same_through_the_daemon(enrolled, tmp_path):
    alone = type(enrolled)(tmp_path / "alone")
    alone.home.store_file.write_bytes(enrolled.home.store_file.read_bytes())
    odd = tmp_path / 'Cléo "1"; 100%\\.jpg'
    odd.write_bytes(samples.photo("Cleo").read_bytes())
    commands = [
        ("enroll", "Cleo", odd, tmp_path / "missing.jpg", samples.recording("Cleo")),
        ("enroll", "Dan", samples.photo("Ada")),
        ("replay", samples.video("Ben"), odd),
        ("identify", odd, samples.recording("Ada")),
        ("rename", "Ben", "cleo"),
        ("backup", tmp_path / "backup", "--force"),
        ("forget", "Ben", "--yes"),
        ("people",),
        ("restore", tmp_path / "backup", "--replace"),
        ("identify", samples.photo("Ben")),
    ]
    expected = [alone(*words, status=None) for words in commands]
    with enrolled.daemon():
        assert [enrolled(*words, status=None) for words in commands] == expected
        assert str(odd) in enrolled("samples", "Cleo").out
