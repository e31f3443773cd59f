import asyncio
import io
import logging
import math
import socket
import threading
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import resample_poly
from wyoming.asr import Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk
from wyoming.event import Event, read_event, write_event
from wyoming.info import Describe, Info, SelectProgram

from kinfolk.daemon import runner, satellite, satellite_stream
from kinfolk.daemon.questions import questions
from kinfolk.frontends.wyoming import proxy, relay
from kinfolk.pipeline.events import Topic
from tests.support.broker import Broker
from tests.support.samples import recording, speech
from tests.support.satellite import TEXT, Recogniser, command, exchange, pcm, say, transcript
from tests.support.servers import accepts, free_port, wait_for
from tests.support.whole_home import FIRST, SECOND, VISITOR, proxied, running

SPEAKER = "kitchen command speaker"
UNKNOWN, NOBODY = "(someone unknown)", "(nobody)"
SILENCE = np.zeros(4000)


@pytest.fixture
def patient(monkeypatch):
    """However busy the machine is, the transcript waits for the name."""
    monkeypatch.setattr(relay, "IDENTIFY_WITHIN_S", 30)
    monkeypatch.setattr(relay, "PUBLISH_WITHIN_S", 30)


@pytest.fixture
def start(tmp_path, networks, enrolled):
    with ExitStack() as stack:

        def start(wyoming="", **sensors):
            broker = stack.enter_context(Broker(tmp_path / "broker"))
            recogniser = stack.enter_context(Recogniser())
            (kitchen, port), (study, other_port) = proxied("kitchen", **sensors), proxied("study")
            toml = kitchen + study + broker.settings + recogniser.settings + wyoming
            home = SimpleNamespace(
                broker=broker, recogniser=recogniser, port=port, other_port=other_port, spoken=[]
            )
            home.watcher = stack.enter_context(broker.watch())
            home.opened = stack.enter_context(running(tmp_path / "home", toml, networks))
            note = lambda event: event.topic is Topic.SPOKE and home.spoken.append(event.subject)  # noqa: E731
            stack.enter_context(home.opened.runner.events.listening(note))
            home.watcher.until_status("online")
            return home

        yield start


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def test_sound_passes_unchanged_and_the_speaker_is_published(start, patient):
    home, audio = start(), speech(FIRST, seconds=2)
    assert say(home.port, audio) == TEXT
    assert home.recogniser.sound == pcm(audio)
    assert home.recogniser.heard[0].data == {"language": "en"}
    assert [(s.person, s.room, s.command) for s in home.spoken] == [(FIRST, "kitchen", True)]
    assert home.watcher.until(SPEAKER, FIRST)["person"] == FIRST
    home.watcher.until(f"{FIRST} room", "kitchen")
    assert home.watcher.component(SPEAKER)["state_topic"] not in home.broker.retained()


def test_transcript_waits_until_the_broker_has_the_name(start, patient):
    home, texts = start(), []
    home.broker.freeze()
    client = threading.Thread(target=lambda: texts.append(say(home.port, speech(FIRST, seconds=2))))
    client.start()
    wait_for(lambda: home.spoken)
    client.join(0.3)
    assert not texts
    home.broker.thaw()
    client.join()
    assert texts == [TEXT]


def test_two_satellites_at_once_each_get_their_own_speaker(start, patient):
    home = start("prefix = true")

    async def both():
        return await asyncio.gather(
            exchange(home.port, command(speech(FIRST, seconds=2)), gap_s=0.002),
            exchange(home.other_port, command(speech(SECOND, seconds=2)), gap_s=0.002),
        )

    texts = [answers[-1].data["text"] for answers in asyncio.run(both())]
    assert texts == [f"[{FIRST}] {TEXT}", f"[{SECOND}] {TEXT}"]
    home.watcher.until(SPEAKER, FIRST)
    home.watcher.until("study command speaker", SECOND)


def test_an_overtaken_command_has_its_own_speaker_when_its_transcript_comes(start, patient):
    home, held, overtaken = start(), threading.Event(), threading.Event()
    home.recogniser.answer = lambda writer: (held.set(), overtaken.wait(30), transcript(writer))
    slow = threading.Thread(target=say, args=(home.port, speech(FIRST, seconds=2)))
    slow.start()
    home.watcher.until(SPEAKER, FIRST)
    assert held.wait(30)
    home.recogniser.answer = transcript
    say(home.port, speech(SECOND, seconds=2))
    home.watcher.until(SPEAKER, SECOND)
    overtaken.set()
    slow.join()
    home.watcher.until(SPEAKER, FIRST)
    assert [spoken.person for spoken in home.spoken] == [FIRST, SECOND]


def test_no_command_inherits_the_name_of_the_one_before(start, patient):
    home, first = start("prefix = true"), speech(FIRST, seconds=2)
    both = np.concatenate([first, speech(SECOND, seconds=2)])
    for nameless in (speech(VISITOR, seconds=2), both, first[8000:10_000], SILENCE, SILENCE[:0]):
        assert say(home.port, first) == f"[{FIRST}] {TEXT}"
        home.watcher.until(SPEAKER, FIRST)
        assert say(home.port, nameless) == TEXT
        assert home.watcher.until(SPEAKER, UNKNOWN)["person"] is None


def test_a_command_that_is_judged_only_in_part_has_no_name(start, monkeypatch):
    home, release, seen = start("prefix = true"), threading.Event(), []
    embed = satellite_stream.command_parts

    def stuck_after_the_first(segment, *rest):
        seen.append(segment)
        if segment.span_s[0] > len(first) / 16_000 - 0.6:
            release.wait(30)
        return embed(segment, *rest)

    monkeypatch.setattr(satellite_stream, "command_parts", stuck_after_the_first)
    home.recogniser.answer = lambda writer: wait_for(lambda: len(seen) > 1) and transcript(writer)
    first = speech(FIRST, seconds=2)
    assert say(home.port, np.concatenate([first, speech(VISITOR, seconds=3)])) == TEXT
    release.set()


def test_an_arming_whose_client_hangs_runs_out(start):
    home = start()
    with satellite.armed(
        home.opened.household.settings.room(), arming := satellite.Arming(id, math.inf)
    ):
        assert say(home.port, SILENCE) == ""
        arming.until_s = 0
        assert say(home.port, SILENCE) == TEXT


def test_a_name_is_taken_down_when_the_next_command_is_under_way(start, patient, monkeypatch):
    home = start()
    say(home.port, speech(FIRST, seconds=2))
    home.watcher.until(SPEAKER, FIRST)
    monkeypatch.setattr(satellite, "UNDER_WAY_S", 0)
    with socket.create_connection(("127.0.0.1", home.port)) as client, client.makefile("wb") as out:
        for event in command(SILENCE)[:-1]:
            write_event(event, out)
        home.watcher.until(SPEAKER, NOBODY)
    assert FIRST in [state["state"] for state in home.watcher.states(SPEAKER)]


def test_the_speaker_expires(start, patient, monkeypatch):
    home = start()
    say(home.port, speech(FIRST, seconds=2))
    home.watcher.until(SPEAKER, FIRST)
    monkeypatch.setattr(runner, "EXPIRES_AFTER_S", 0.1)
    home.watcher.until(SPEAKER, NOBODY)
    home.watcher.until("kitchen last speaker", FIRST)


def test_the_television_never_overwrites_the_speaker(start, patient):
    home = start(microphone=recording(VISITOR, seconds=12))
    say(home.port, speech(FIRST, seconds=2))
    home.watcher.until(SPEAKER, FIRST)
    wait_for(lambda: not home.spoken[-1].command, "the television")
    home.watcher.until("kitchen last speaker", UNKNOWN)
    assert home.watcher.states(SPEAKER)[-1]["state"] == FIRST
    assert home.opened.runner.last_command("kitchen").person == FIRST


def test_sound_at_48_khz_in_stereo_is_identified(start, patient):
    home, audio = start("prefix = true"), resample_poly(speech(FIRST, seconds=2), 3, 1)
    assert say(home.port, np.repeat(audio, 2), rate=48_000, channels=2) == f"[{FIRST}] {TEXT}"


def test_transcript_arrives_though_identification_fails(start, patient, monkeypatch):
    home = start()
    monkeypatch.setattr(satellite_stream, "command_parts", lambda *_: 1 / 0)
    assert say(home.port, speech(FIRST, seconds=2)) == TEXT
    home.watcher.until(SPEAKER, UNKNOWN)


def test_transcript_does_not_wait_for_a_stuck_network_or_a_frozen_broker(start, monkeypatch):
    home, unstuck, make = (
        start("prefix = true"),
        threading.Event(),
        satellite_stream.command_parts,
    )
    monkeypatch.setattr(
        satellite_stream, "command_parts", lambda *given: unstuck.wait() and make(*given)
    )
    home.broker.freeze()
    assert say(home.port, speech(FIRST, seconds=2)) == TEXT
    home.broker.thaw()
    home.watcher.until(SPEAKER, UNKNOWN)
    unstuck.set()
    home.watcher.until(SPEAKER, FIRST)


def test_the_voice_alone_names_a_command_while_the_pipeline_is_busy(start, monkeypatch):
    home, embedded, free = start("prefix = true"), threading.Event(), threading.Event()
    pool = satellite.as_command
    monkeypatch.setattr(relay, "IDENTIFY_WITHIN_S", 1.0)
    monkeypatch.setattr(satellite, "as_command", lambda *given: (pool(*given), embedded.set())[0])
    home.recogniser.answer = lambda writer: embedded.wait(30) and transcript(writer)
    busy = home.opened.runner.thread.submit(free.wait)
    assert say(home.port, speech(FIRST, seconds=2)) == f"[{FIRST}] {TEXT}"
    assert not busy.done()
    free.set()


def test_while_paused_transcripts_pass_and_nobody_is_identified(start, patient, monkeypatch):
    home = start("prefix = true")
    home.opened.control.pause(0)
    monkeypatch.setattr(satellite, "SatelliteStream", lambda *_: pytest.fail("it listened"))
    assert say(home.port, speech(FIRST, seconds=2)) == TEXT
    home.watcher.until(SPEAKER, UNKNOWN)
    assert not home.spoken
    assert not home.opened.runner.present()


def test_describe_offers_only_speech_to_text_under_the_rooms_name(start):
    home = start()
    events = [SelectProgram("parrot (Kinfolk, kitchen)").event(), Describe().event()]
    info = Info.from_event(asyncio.run(exchange(home.port, events, until=("info",)))[-1])
    assert [(a.name, a.models[0].languages) for a in info.asr] == [
        ("parrot (Kinfolk, kitchen)", ["en"])
    ]
    assert not info.tts
    assert home.recogniser.heard[0].data == {"name": "parrot"}


@pytest.mark.parametrize("whole", [True, False])
def test_a_streamed_transcript_passes_in_order_and_ends_after_the_name(start, patient, whole):
    home = start("prefix = true")
    parts = [TranscriptStart(), TranscriptChunk("what"), *[Transcript(TEXT)] * whole]
    events = [part.event() for part in (*parts, TranscriptStop())]
    home.recogniser.answer = lambda writer: [write_event(event, writer) for event in events]
    sent = command(speech(FIRST, seconds=2))
    answers = asyncio.run(exchange(home.port, sent, until=("transcript-stop",)))
    assert [answer.type for answer in answers] == [event.type for event in events]
    assert answers[-2].data["text"] == (f"[{FIRST}] {TEXT}" if whole else "what")
    assert [spoken.person for spoken in home.spoken] == [FIRST]


def test_a_recogniser_may_answer_before_the_sound_stops(start, patient):
    home = start()
    home.recogniser.answers_at = "audio-start"
    answers = asyncio.run(exchange(home.port, command(SILENCE)[:-1]))
    assert answers[-1].data["text"] == TEXT
    home.watcher.until(SPEAKER, UNKNOWN)


def test_commands_sent_back_to_back_on_one_connection_keep_their_own_names(start, patient):
    home = start("prefix = true")
    with socket.create_connection(("127.0.0.1", home.port)) as client:
        stream = client.makefile("rwb")
        for event in command(speech(FIRST, seconds=2)) + command(speech(SECOND, seconds=2)):
            write_event(event, stream)
        client.shutdown(socket.SHUT_WR)
        texts = [answer.data["text"] for answer in iter(lambda: read_event(stream), None)]
    assert texts == [f"[{FIRST}] {TEXT}", f"[{SECOND}] {TEXT}"]


def test_a_dead_recogniser_gives_an_error_and_one_log_line_each_way(start, caplog):
    home = start()
    caplog.set_level(logging.INFO, "kinfolk")
    home.recogniser.__exit__()
    for _ in range(3):
        (answer,) = asyncio.run(exchange(home.port, command(SILENCE)[:1]))
        assert "Connection refused" in answer.data["text"]
    with Recogniser(home.recogniser.port):
        assert [say(home.port, SILENCE) for _ in range(2)] == [TEXT] * 2
    gone, back = (
        record.getMessage() for record in caplog.records if "recogniser" in record.message
    )
    assert "failed" in gone
    assert "answers again" in back


@pytest.mark.parametrize("garbage", [b"\xff\xfe\n", b'{"type":"info","data":{"asr":7}}\n'])
def test_a_recogniser_that_talks_nonsense_is_cut_off(start, caplog, garbage):
    home = start()
    home.recogniser.answer = lambda writer: (writer.write(garbage), writer.flush())
    assert [a.type for a in asyncio.run(exchange(home.port, command(SILENCE)))] == ["error"]
    assert len(warnings(caplog)) == 1


def test_a_frozen_recogniser_is_given_up(start, monkeypatch, caplog):
    home = start()
    monkeypatch.setattr(relay, "COMMAND_S", 1.0)
    home.recogniser.answers_at = None
    (answer,) = asyncio.run(exchange(home.port, command(SILENCE)))
    assert "did not answer" in answer.data["text"]


def _bytes(event):
    write_event(event, out := io.BytesIO())
    return out.getvalue()


_CHUNK = _bytes(AudioChunk(16_000, 2, 1, bytes(320_000)).event())
BAD_CLIENTS = {
    "not JSON": b"GET / HTTP/1.1\r\n\r\n",
    "not an event": b"[1, 2]\n",
    "an endless line": b"x" * 200_000,
    "a huge payload": b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
    "a negative length": b'{"type": "describe", "data_length": -1}\n',
    "impossible sound": _bytes(Event("audio-chunk", {"rate": 0, "width": 2}, b"ab")),
    "half a character": b'{"type": "transcribe", "data": {"language": "\\ud800"}}\n',
    "endless sound": _CHUNK * 13,
    "endless chatter": b'{"type": "nothing"}\n' * 500,
    "sound that never stops": _CHUNK,
}


def test_each_bad_client_is_cut_off_with_one_line_and_disturbs_nobody(
    start, patient, caplog, monkeypatch
):
    home = start()
    with socket.create_connection(("127.0.0.1", home.port)) as good:
        stream = good.makefile("rwb")
        *begun, stop = command(SILENCE)
        for event in begun:
            write_event(event, stream)
        for fault, sent in BAD_CLIENTS.items():
            caplog.clear()
            if "never stops" in fault:
                monkeypatch.setattr(relay, "COMMAND_S", 0.3)
            with socket.create_connection(("127.0.0.1", home.port), timeout=30) as bad:
                with suppress(ConnectionError):
                    bad.sendall(sent)
                    assert bad.recv(100) == b"", fault
                (line,) = wait_for(lambda: warnings(caplog), fault)
                assert "cut off 127.0.0.1" in line
        write_event(stop, stream)
        assert read_event(stream).data["text"] == TEXT
    assert len(home.spoken) == 1


def test_silent_clients_cannot_lock_out_a_command(start):
    home = start()
    with ExitStack() as idle:
        for _ in range(3 * proxy.MAX_CLIENTS):
            idle.enter_context(socket.create_connection(("127.0.0.1", home.port)))
        assert say(home.port, SILENCE) == TEXT


def test_the_port_is_on_loopback_and_is_taken_once_it_is_free(tmp_path, networks, monkeypatch):
    monkeypatch.setattr(proxy, "RETRY_S", 0.05)
    kitchen, port = proxied("kitchen")
    toml = f'{kitchen}[wyoming]\nrecognizer = "127.0.0.1:{free_port()}"'
    with socket.create_server(("127.0.0.1", port)) as squatter, running(tmp_path, toml, networks):
        squatter.close()
        wait_for(lambda: accepts(port), "the port")
        socket.create_server(("127.0.0.2", port)).close()


def test_an_unsure_command_is_offered_for_review(start, patient):
    home = start()
    for name in (FIRST, VISITOR):
        say(home.port, speech(name, seconds=3))
    (question,) = questions(home.opened)
    assert question.kind == "command"
