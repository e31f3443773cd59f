"""The real daemon with a broker, a bus and proxies, and the examples that talk to it."""

import json
import os
import select
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from wyoming.event import write_event

from tests.support.broker import Broker
from tests.support.bus import Bus
from tests.support.samples import speech
from tests.support.satellite import TEXT, Recogniser, command, say, transcript
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, proxied

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
HOSTILE = "$(touch x); {{ y }} #1"
# Well short of any time-out of the libraries', and generous to a busy machine.
STOP_WITHIN_S = 4


def test_a_command_reaches_the_bus_the_broker_and_the_examples(kinfolk, enrolled, tmp_path):
    kinfolk("rename", FIRST, HOSTILE)
    with ExitStack() as stack:
        broker, bus = (stack.enter_context(s) for s in (Broker(tmp_path / "broker"), Bus()))
        recogniser, watcher = (stack.enter_context(s) for s in (Recogniser(), broker.watch()))
        kitchen, port = proxied("kitchen")
        staying = "[presence]\nleave_after_s = 600\n"
        kinfolk.configure(kitchen + staying + broker.settings + recogniser.settings)
        kinfolk.env |= bus.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        daemon = stack.enter_context(kinfolk.daemon())

        def example(name, *words):
            process = subprocess.Popen(
                [EXAMPLES / name, *words],
                env=os.environ | kinfolk.env,
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(lambda: process.poll() is None and os.killpg(process.pid, 15))
            return process.stdout

        def speak(name, shown):
            """The name must be out while the recogniser is still at work."""
            recogniser.answer = lambda writer: (
                watcher.until("kitchen command speaker", shown),
                transcript(writer),
            )
            assert say(port, speech(name, seconds=2)) == TEXT

        def arrival_is_noticed():
            """It cannot be until the example has started."""
            kinfolk("pause")
            kinfolk("resume")
            speak(FIRST, HOSTILE)
            return select.select([arrivals], [], [], 1)[0]

        arrivals = example("on_arrival.py", "sh", "-c", 'echo "$KINFOLK_PERSON|$KINFOLK_ROOM"')
        wait_for(arrival_is_noticed, "on_arrival.py")
        assert arrivals.readline() == f"{HOSTILE}|kitchen\n"
        follower = example("follow_dbus.py")
        assert follower.readline() == f"kitchen: {HOSTILE} is here\n"
        speak(SECOND, SECOND)
        assert follower.readline() == f"kitchen: {SECOND} spoke\n"
        assert follower.readline() == f"kitchen: {SECOND} arrived\n"
        present, commanded = (json.loads(line)["data"] for line in example("who_is_here.sh"))
        assert present == [HOSTILE, SECOND]
        assert commanded[0]["person"]["data"] == SECOND

        daemon.kill()
        watcher.until_status("offline")
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("broker_is", [pytest.param("frozen", marks=pytest.mark.slow), "deaf"])
def test_the_daemon_stops_though_broker_and_recogniser_hang(kinfolk, tmp_path, broker_is):
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(tmp_path / "broker", tls=broker_is == "deaf"))
        recogniser = stack.enter_context(Recogniser())
        recogniser.answers_at = None
        kitchen, port = proxied("kitchen")
        tls = f'ca_file = "{broker.ca_file}"\n' if broker.ca_file else ""
        kinfolk.configure(kitchen + broker.settings + tls + recogniser.settings)
        if broker_is == "deaf":  # The handshake then hangs, on a thread.
            broker.freeze()
        daemon = stack.enter_context(kinfolk.daemon())
        broker.freeze()
        client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        for event in command([0.0] * 4000):
            write_event(event, client.makefile("wb"))
        wait_for(lambda: [event.type for event in recogniser.heard[-1:]] == ["audio-stop"])
        daemon.terminate()
        assert daemon.wait(STOP_WITHIN_S) == 0


@pytest.mark.parametrize("library", ["aiomqtt", pytest.param("wyoming", marks=pytest.mark.slow)])
def test_a_missing_extra_is_one_line(kinfolk, library):
    rest = '[mqtt]\nhost = "127.0.0.1"\nport = 1\n[wyoming]\nrecogniser = "127.0.0.1:1"'
    kinfolk.configure(proxied("kitchen")[0] + rest)
    program = f"import sys; sys.modules[{library!r}] = None; import kinfolk.__main__"
    words = [sys.executable, "-c", program, "run", "--bus", "none"]
    result = subprocess.run(words, env=os.environ | kinfolk.env, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "scripts/setup home" in line


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ('[mqtt]\nhost = "mqtt://me:s3cr3t@broker"', "only a host's name"),
        ('[mqtt]\nhost = "broker:1883"', "only a host's name"),
        ('[mqtt]\npassword = "s3cr3t"', "needs a username"),
        ('[mqtt]\ndiscovery_prefix = "#"', "discovery_prefix"),
        ('[wyoming]\nrecogniser = "tcp://whisper:10300"', "needs a [[rooms]] entry"),
        ('[[rooms]]\nname = "a"\nwyoming_port = 1', "needs a recogniser"),
        (
            '[[rooms]]\nname = "a"\nwyoming_port = 1\n[wyoming]\nrecogniser = "localhost:1"',
            "differ",
        ),
    ],
)
def test_mistakes_in_the_settings_are_named(kinfolk, settings, complaint):
    kinfolk.configure(settings)
    message = kinfolk("people", status=1).err
    assert complaint in message
    assert "s3cr3t" not in message
