"""Occupancy sensors: their messages, and what a room makes of them on a real broker."""

import subprocess

import pytest

from kinfolk.frontends.mqtt import service
from kinfolk.frontends.mqtt.readings import UnintelligibleError, reading_of
from tests.support.broker import Broker
from tests.support.bus import Bus
from tests.support.clients import lines_of, read
from tests.support.looping import nobody, playing
from tests.support.mjpeg import Mjpeg
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, room, running

RADAR = "zigbee2mqtt/hall radar"
MEANINGS = {
    True: [
        *("ON", "on\n", "true", "True", '"on"', "1", "3", "2.0"),
        '{"battery": 97, "occupancy": true, "linkquality": 120}',
        '{"presence": true, "state": "OFF", "target_distance": 1.2}',
        '{"occupancy": false, "presence": true}',
    ],
    False: ["OFF", "off", "false", "0", "0.00", '{"occupancy": false}', '{"presence": "OFF"}'],
    None: [
        *("", " ", "unavailable", "unknown", "None", "null", "nan", "NaN"),
        '{"presence": null}',
        '{"occupancy": false, "presence": null}',
    ],
}


@pytest.mark.parametrize(("text", "meaning"), [(t, m) for m in MEANINGS for t in MEANINGS[m]])
def test_what_devices_send_is_understood(text, meaning):
    assert reading_of(text.encode()) is meaning


@pytest.mark.parametrize(
    "payload",
    [
        *(b"online", b"21.5", b"-1", b"1700000000", b"1e999", b"9" * 5000, b"[true]"),
        *(b'{"state": "ON"}', b'{"presence": "maybe"}', b'{"occupancy": {"on": true}}'),
        *(b"\xff\xd8\xff\xe0", b"[" * 8000, b"ON" + b" " * 9000),
    ],
    ids=lambda payload: repr(payload[:20]),
)
def test_nothing_else_is_guessed_at(payload):
    with pytest.raises(UnintelligibleError):
        reading_of(payload)


def test_rooms_follow_a_sensor_through_nonsense_and_a_lost_broker(
    tmp_path, networks, monkeypatch, caplog
):
    monkeypatch.setattr(service, "LAST_RETRY_S", 0.1)
    rooms = room("hall", occupancy_topic=RADAR) + room("stairs", occupancy_topic=RADAR)

    def until(reading):
        wait_for(lambda: runner.reading("hall") is runner.reading("stairs") is reading, "a reading")

    with Broker(tmp_path / "broker") as broker, broker.watch() as radar:
        radar.publish(RADAR, '{"presence": true}', retain=True)
        with running(tmp_path / "home", rooms + broker.settings, networks) as opened:
            runner = opened.runner
            assert radar.until("stairs occupied", "ON")["held_by"] == "sensor"
            assert runner.present() == []
            for nonsense in ("s3cr3t", b"\xff" * 30_000):
                radar.publish(RADAR, nonsense)
                until(None)
                wait_for(lambda: len(runner.health.faults()) == 2, "the faults")
                radar.publish(RADAR, "0")
                until(False)
            radar.publish(RADAR, '{"battery": 90}')
            radar.publish(radar.component("Pause")["command_topic"], "ON")
            wait_for(lambda: opened.control.paused, "the next message")
            assert (runner.reading("hall"), runner.health.faults()) == (False, [])
            radar.until("hall occupied", None)
            broker.stop()
            until(None)
            broker.start()
            until(True)  # Kinfolk has left the retained message alone.
    assert caplog.text.count("occupancy topic") == 1
    assert "s3cr3t" not in caplog.text


@pytest.mark.slow
def test_a_sensor_holds_a_member_and_every_outlet_says_so(kinfolk, enrolled, tmp_path):
    def follow(*words):
        return lines_of(kinfolk.spawn("who", "--follow", "--json", *words, stdout=subprocess.PIPE))

    def told(rows):
        return [row["event"] for row in rows]

    with (
        Broker(tmp_path / "broker") as broker,
        broker.watch() as radar,
        Bus() as bus,
        Mjpeg(nobody) as camera,
        follow() as plain,
        follow("--occupancy", "--room", "HALL") as rows,
    ):
        hall = room("hall", camera=camera.url, occupancy_topic=RADAR) + "leave_after_s = 2\n"
        kinfolk.configure(hall + room("den", occupancy_topic="den") + broker.settings)
        kinfolk.env |= bus.env
        with kinfolk.daemon():
            wait_for(lambda: rows, "the first row")
            assert rows == [{"event": "vacated", "room": "hall", "held_by": None}]
            radar.publish(RADAR, "ON")
            wait_for(lambda: read(bus, "Occupied") == ["hall"], "the property")
            assert "hall: Somebody is here, by the occupancy sensor." in kinfolk("who").out
            assert kinfolk.json("who") == []
            assert told(kinfolk.json("who", "--occupancy")) == ["occupied", "vacated"]
            findings = kinfolk.json("doctor", status=None)
            results = {f["room"]: f["result"] for f in findings if f["check"] == "occupancy"}
            assert results == {"hall": "ok", "den": "note"}

            camera.picture = playing(FIRST)
            radar.until(FIRST, "ON")
            camera.picture = nobody
            wait_for(lambda: [e["held_by"] for e in kinfolk.json("who")] == ["sensor"], "the hold")
            radar.publish("den", "1")
            wait_for(lambda: "den: Somebody is here" in kinfolk("who").out, "the den")
            radar.publish(RADAR, "OFF")
            radar.until("hall occupied", "OFF")
            assert kinfolk.json("who") == []
            radar.publish(RADAR, "ON")
            wait_for(lambda: told(rows).count("occupied") == 2, "the row")
        wait_for(lambda: rows[-1].get("reason") == "sensor_lost", "the daemon's end")
    assert told(plain) == ["arrived", "left"]
    changes = [event for event in told(rows) if event not in told(plain)]
    assert changes == ["vacated", "occupied", "vacated", "occupied", "vacated"]
