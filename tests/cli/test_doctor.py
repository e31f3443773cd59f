import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from PIL import Image

from kinfolk.app.doctor.findings import Result
from kinfolk.app.doctor.learning import RoomFacts, can_learn
from kinfolk.daemon import trial
from kinfolk.store.store import Store
from tests.support.bus import Bus
from tests.support.mjpeg import Mjpeg
from tests.support.pulse import Pulse
from tests.support.rtsp import Rtsp
from tests.support.servers import free_port, wait_for


@pytest.fixture
def examine(kinfolk, monkeypatch):
    """Return a function that runs doctor, with a bus and a sound server."""
    monkeypatch.setattr(trial, "TRY_S", 1.0)

    def run(*words, status):
        findings = kinfolk.json("doctor", *words, status=status)
        return {(f["check"], f["room"]) if f["room"] else f["check"]: f for f in findings}

    with Bus() as bus, Pulse() as pulse:
        kinfolk.env |= bus.env | pulse.env
        yield run


def rooms(**cameras):
    return "".join(
        f'[[rooms]]\nname = "{name}"\ncamera = "{camera}"\nmicrophone = "{microphone}"\n'
        for name, (camera, microphone) in cameras.items()
    )


def enroll(kinfolk):
    store = Store(kinfolk.home.store_file)
    with closing(store.database):
        store.people.add("Ada")


def test_a_healthy_home_passes_and_each_room_says_whether_it_can_learn(kinfolk, examine):
    enroll(kinfolk)
    with Rtsp(password="s3cr3t") as camera, Mjpeg(interval_s=0.25) as slow:
        both = (camera.url, camera.url)
        kinfolk.configure(rooms(hall=both, den=(slow.url, "default"), loft=(camera.url, "none")))
        found = examine(status=0)
    assert "default" in found["microphones"]["detail"]
    assert "320×240" in found["camera", "hall"]["detail"]
    assert "muted" in found["microphone", "den"]["detail"]
    assert "It can learn" in found["learning", "hall"]["detail"]
    assert "too few" in found["learning", "den"]["detail"]
    assert "no microphone" in found["learning", "loft"]["detail"]
    assert [found[check]["result"] for check in ("models", "store", "bus")] == ["ok"] * 3
    assert "s3cr3t" not in str(found)


def test_every_fault_is_reported_with_its_cure(kinfolk, examine, tmp_path):
    broker = f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\n'
    kinfolk.configure(rooms(hall=("/dev/video977", "no such")) + broker + '[models]\nface = "x"')
    kinfolk.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={tmp_path}/none"
    found = examine(status=1)
    cures = {
        ("camera", "hall"): "not plugged in",
        ("microphone", "hall"): "no such microphone",
        "broker": "[mqtt]",
        "bus": "dbus-user-session",
        "models": "sface",
    }
    assert {key for key, finding in found.items() if finding["result"] == "failed"} == set(cures)
    assert all(cure in found[key]["detail"] for key, cure in cures.items())


def test_a_mistake_in_the_settings_names_the_nearest_key(kinfolk, examine):
    kinfolk.configure("[presence]\nleave_after = 3")
    assert "presence.leave_after_s" in examine(status=1)["settings"]["detail"]


def test_damage_deep_in_the_store_is_found_and_left_alone(kinfolk, examine):
    enroll(kinfolk)
    with closing(sqlite3.connect(kinfolk.home.store_file)) as db:
        (page,) = db.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = 'untaught'"
        ).fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    damaged = bytearray(kinfolk.home.store_file.read_bytes())
    damaged[(page - 1) * size : page * size] = b"\xff" * size
    kinfolk.home.store_file.write_bytes(damaged)
    kinfolk.configure(rooms(hall=("none", "none")))
    assert "kinfolk restore" in examine(status=1)["store"]["detail"]
    assert kinfolk.home.store_file.read_bytes() == damaged


def test_a_pause_keeps_even_doctor_from_the_sensors(kinfolk, examine):
    kinfolk("pause")
    found = examine(status=0)
    assert "kinfolk resume" in found["daemon"]["detail"]
    assert ("camera", "home") not in found


def test_a_running_daemon_is_asked_about_its_own_sensors(kinfolk, examine):
    with kinfolk.daemon("--camera", "/dev/video977"):
        wait_for(lambda: "starting" not in str(kinfolk.call("presence.status")))
        found = examine(status=1)
    assert "unavailable" in found["camera", "home"]["detail"]
    assert found["microphone", "home"]["result"] == "ok"
    assert "answers as" in found["bus"]["detail"]


ABLE = RoomFacts("hall", True, True, True, True, satellite=False, clock_offset_s=1.2)


@pytest.mark.parametrize(
    ("change", "result", "words"),
    [
        ({}, Result.OK, "1.20 s behind"),
        ({"clock_offset_s": None}, Result.OK, "not known yet"),
        ({"microphone": None, "satellite": True}, Result.OK, "can learn"),
        ({"learning": False}, Result.NOTE, "switched off"),
        ({"camera": None}, Result.NOTE, "no camera"),
        ({"camera": None, "satellite": True}, Result.OK, "from commands"),
        ({"camera": False}, Result.NOTE, "no pictures"),
        ({"microphone": False}, Result.NOTE, "no sound"),
        ({"enrolled": False}, Result.NOTE, "nobody is enrolled"),
    ],
)
def test_a_room_that_cannot_learn_says_why(change, result, words):
    finding = can_learn(replace(ABLE, **change))
    assert finding.result is result
    assert words in finding.detail


def test_a_turned_camera_is_given_the_size_that_kinfolk_sees(kinfolk, monkeypatch, tmp_path):
    monkeypatch.setattr(trial, "TRY_S", 0.2)
    Image.new("RGB", (320, 240), "grey").save(wall := tmp_path / "wall.png")
    kinfolk.configure(rooms(hall=(wall, "none")) + "rotate = 90\n")
    assert "240×320" in kinfolk("doctor", status=None).out
