import asyncio
import io
import math
import socket
import threading
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import Event, write_event

from kinfolk.sensing.events import SensorState, Sound
from kinfolk.sources.live import connection, wyoming_microphone
from kinfolk.sources.live.children.link import CaptureError
from kinfolk.sources.live.stop_signal import Stop
from kinfolk.sources.live.wyoming_events import (
    MalformedEventError,
    audio_chunk,
    read_event,
    take_event,
)
from kinfolk.words import Modality
from tests.support.sensors import Watched, capturing_children, pitch_hz
from tests.support.wyoming_microphone import WyomingMicrophone, tone

VOICE = Modality.VOICE


def read(sent, closed=True):
    async def reading():
        reader = asyncio.StreamReader()
        reader.feed_data(sent)
        if closed:
            reader.feed_eof()
        return await read_event(reader, within_s=0.05)

    return asyncio.run(reading())


@given(st.text(), st.dictionaries(st.text(), st.text()), st.none() | st.binary(min_size=1))
def test_what_the_wyoming_package_writes_is_read_back(kind, data, payload):
    written = io.BytesIO()
    write_event(Event(kind, data, payload), written)
    assert read(written.getvalue()) == Event(kind, data, payload)
    received, taken = bytearray(), []
    for byte in 2 * written.getvalue():
        received.append(byte)
        taken += filter(None, [take_event(received)])
    assert (taken, received) == (2 * [Event(kind, data, payload)], b"")


def test_a_connection_that_closes_between_events_is_no_fault():
    assert read(b"") is None


@pytest.mark.parametrize(
    "sent",
    [
        b"GET / HTTP/1.1\r\n",
        b"[]\n",
        b"\xff\xfe\n",
        b'{"data": {}}\n',
        b'{"type": "a", "data": 3}\n',
        b'{"type": "a", "data_length": 2}\n[]',
        b'{"type": "a", "data_length": "2"}\n{}',
        b'{"type": "a", "payload_length": -1}\n',
        b'{"type": "a", "payload_length": 99999999999}\n',
        b'{"type": "a", "payload_length": 10}\nshort',
        b'{"type": "a"',
        pytest.param(b"[" * 60_000 + b"\n", id="deep"),
        pytest.param(b"x" * 100_000, id="endless"),
    ],
)
@pytest.mark.parametrize("closed", [True, False])
def test_a_malformed_oversized_or_unfinished_event_is_refused(sent, closed):
    with pytest.raises(MalformedEventError):
        read(sent, closed)


@pytest.mark.parametrize("change", [{"rate": 1}, {"rate": "16000"}, {"width": 0}, {"channels": 3}])
def test_sound_in_an_impossible_format_is_refused(change):
    with pytest.raises(MalformedEventError):
        audio_chunk(
            Event("audio-chunk", {"rate": 16000, "width": 2, "channels": 1} | change, b"1234")
        )


@pytest.mark.parametrize("layout", [(16_000, 2, 1), (44_100, 3, 2), (48_000, 4, 6)])
def test_a_wyoming_microphone_is_heard_in_any_format(layout):
    rate, width, channels = layout
    speak = partial(tone, rate=rate, width=width, channels=channels)
    with WyomingMicrophone(speak) as microphone, Watched(microphone=microphone.url) as room:
        audio = room.more_sound(0.5)
    assert pitch_hz(audio) == pytest.approx(440, abs=3)
    assert audio.max() == pytest.approx(0.5, abs=0.03)


def endless_line(writer):
    while True:
        writer.write(b"x" * 4096)


def endless_events(writer, event):
    while True:
        write_event(event, writer)


@pytest.mark.parametrize(
    ("speak", "why"),
    [(endless_line, "too long"), (partial(endless_events, event=Event("ping")), "no sound")],
)
def test_an_endless_peer_is_cut_off_with_one_line_and_heard_once_it_behaves(speak, why, logged):
    with WyomingMicrophone(speak) as microphone, Watched(microphone=microphone.url) as room:
        assert why in room.until_state(VOICE, SensorState.UNAVAILABLE).detail
        room.until(lambda: microphone.clients >= 3)
        microphone.speak = tone
        room.until_state(VOICE, SensorState.WORKING)
    assert logged() == ["WARNING", "INFO"]


@pytest.mark.parametrize(
    "event",
    [AudioChunk(16_000, 2, 1, bytes(320_000)).event(), Event("info", {"text": "x" * 900_000})],
    ids=["sound", "text"],
)
def test_a_flood_is_cut_off(event):
    flood = partial(endless_events, event=event)
    with WyomingMicrophone(flood) as microphone, Watched(microphone=microphone.url) as room:
        assert "faster" in room.until_state(VOICE, SensorState.UNAVAILABLE).detail


def test_an_address_without_a_port_says_how_to_write_one():
    with Watched(microphone="tcp://127.0.0.1") as room:
        assert "HOST:PORT" in room.until_state(VOICE, SensorState.UNAVAILABLE).detail


def test_a_server_whose_recorder_cannot_have_the_device_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(connection, "OPEN_S", 1.0)
    over = threading.Event()

    def start_and_keep_silent(writer):
        write_event(AudioStart(16_000, 2, 1).event(), writer)
        over.wait(20)

    with WyomingMicrophone(start_and_keep_silent) as server, Watched(microphone=server.url) as room:
        room.until(lambda: any("dsnoop" in change.detail for change in room.changes(VOICE)), 20)
        over.set()


def test_sound_that_is_not_due_comes_in_long_chunks_and_with_no_child():
    with WyomingMicrophone(tone) as microphone, Watched(microphone=microphone.url) as room:
        for _ in range(5):
            room.more_sound(0.001)
            room.sensors.expect_sound(math.inf)
        assert not capturing_children()
    assert max(len(sound.audio) for sound in room.of(Sound)[1:]) > 0.16 * 16_000


def test_a_pause_does_not_wait_for_a_microphone_that_does_not_answer():
    with socket.create_server(("127.0.0.1", 0), backlog=0) as server:
        host, port = server.getsockname()
        with socket.create_connection((host, port)):  # It fills the queue.
            before = set(threading.enumerate())
            with Watched(microphone=f"tcp://{host}:{port}"):
                (sensor,) = set(threading.enumerate()) - before
                sensor.join(0.2)
            assert not sensor.is_alive()


@pytest.mark.parametrize("place", [0, 1])
def test_an_address_family_that_the_machine_lacks_is_passed_over(monkeypatch, place):
    with socket.create_server(("127.0.0.1", 0)) as server:
        found = socket.getaddrinfo(*server.getsockname(), type=socket.SOCK_STREAM)
        found.insert(place, (socket.AF_UNSPEC, *found[0][1:]))
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
        connect = partial(wyoming_microphone.WyomingMicrophone, "tcp://hall:1", stop := Stop())
        connect().close()
    with closing(stop), pytest.raises(CaptureError, match="refused"):
        connect()
