"""Whatever shows health says what is true."""

import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from math import inf

import pytest
from wyoming.info import Info

from kinfolk.frontends.mqtt import session
from kinfolk.frontends.operation import Right, find_operation
from tests.support import satellite
from tests.support.breaking import Breakable, breakable
from tests.support.broker import Broker
from tests.support.bus import Bus
from tests.support.clients import read
from tests.support.looping import camera_on, microphone_on
from tests.support.mjpeg import Mjpeg
from tests.support.notify import notified
from tests.support.samples import speech
from tests.support.satellite import Recogniser, say
from tests.support.servers import free_port, wait_for
from tests.support.whole_home import FIRST, SECOND, proxied, room, running

NO_BUS = '[dbus]\nbus = "none"\n'


def states(sensors):
    return {sensor["sensor"]: sensor["state"] for sensor in sensors}


def status_of(opened):
    return find_operation("presence.status").run(opened, Right.OWN, {})


def failures(kinfolk):
    findings = kinfolk.json("doctor", status=None)
    return {f["check"]: f["detail"] for f in findings if f["result"] == "failed"}


@pytest.fixture
def systemd(kinfolk):
    with notified(kinfolk, watchdog_s=0.4) as lines:
        yield lines


def test_a_sense_that_keeps_failing_is_shown_everywhere_and_the_other_goes_on(
    enrolled, systemd, tmp_path
):
    blind, deaf = breakable(
        enrolled,
        "kinfolk.embeddings.yunet.YuNet.detect",
        "kinfolk.sensing.audio.segmenter.Segmenter.hear",
    )

    def become(**wanted):
        wait_for(lambda: states(enrolled.call("presence.status")["sensors"]) == wanted, wanted)
        assert states(read(bus, "Sensors")) == wanted
        status = "STATUS=hall camera {camera}, hall microphone {microphone}".format(**wanted)
        wait_for(lambda: status in systemd, status)
        systemd.clear()

    with ExitStack() as stack:
        camera, microphone, bus, broker = map(
            stack.enter_context,
            (camera_on(FIRST), microphone_on(SECOND), Bus(), Broker(tmp_path / "broker")),
        )
        watcher = stack.enter_context(broker.watch())
        enrolled.env |= bus.env
        hall = room("hall", camera=camera.url, microphone=microphone.url)
        enrolled.configure(hall + broker.settings)
        blind.touch()
        stack.enter_context(enrolled.daemon())

        become(camera="failing", microphone="working")
        wait_for(lambda: SECOND in enrolled("who").out, "the voice to be named")
        assert "The camera of hall is failing" in enrolled("who").err
        assert watcher.until("hall camera", "OFF")["status"] == "failing"
        assert list(failures(enrolled)) == ["camera"]
        wait_for(lambda: systemd.count("WATCHDOG=1") > 2, "the watchdog")

        deaf.touch()
        become(camera="failing", microphone="failing")
        time.sleep(1)
        assert systemd.count("WATCHDOG=1") <= 2  # Of ten that would be due.

        blind.unlink()
        become(camera="working", microphone="failing")
        wait_for(lambda: FIRST in enrolled("who").out, "the face to be named")
        wait_for(lambda: systemd.count("WATCHDOG=1") > 2, "the watchdog")
        assert enrolled.log.read_text().count("Recognition in hall failed") == 1
        enrolled.log.write_text("")


def test_one_stray_error_raises_no_alarm(enrolled, networks):
    faces, told = Breakable(networks.face_detector, "detect"), []
    with Mjpeg() as camera, microphone_on(SECOND) as microphone:
        hall = room("hall", camera=camera.url, microphone=microphone.url)
        with running(
            enrolled.home.data_folder, hall, replace(networks, face_detector=faces)
        ) as opened:
            live = opened.runner
            wait_for(lambda: {sensor.state for sensor in live.sensors()} == {"working"})
            with opened.runner.events.listening(
                lambda _: told.extend(s.state for s in live.sensors())
            ):
                faces.failures = 1
                wait_for(lambda: not faces.failures, "the error")
                wait_for(lambda: live.last_speech("", 0.5), "speech")
    assert set(told) == {"working"}


def test_commands_that_cannot_be_identified_are_a_problem_until_one_is(enrolled, networks):
    voice, (kitchen, port) = Breakable(networks.voice_embedder, "embed"), proxied("kitchen")
    with Recogniser() as recogniser:
        toml, broken = kitchen + recogniser.settings, replace(networks, voice_embedder=voice)
        with running(enrolled.home.data_folder, toml, broken) as opened:
            voice.failures = inf
            for _ in range(3):
                say(port, speech(FIRST, seconds=1))
            (problem,) = wait_for(lambda: status_of(opened).get("problems"), "a problem")
            assert problem["room"] == "kitchen"
            voice.failures = 0
            say(port, speech(FIRST, seconds=1))
            wait_for(lambda: not status_of(opened)["problems"], "the problem to end")


@pytest.mark.slow
def test_learning_that_keeps_failing_is_a_problem(enrolled):
    (broken,) = breakable(enrolled, "kinfolk.daemon.learning_worker.LearningWorker.learn")
    broken.touch()
    enrolled.configure(room("hall") + NO_BUS + "[learning]\nevery_s = 1")
    with enrolled.daemon():
        (problem,) = wait_for(lambda: enrolled.call("presence.status").get("problems"), "a problem")
        assert "Learning keeps failing" in problem["text"]
        assert list(failures(enrolled)) == ["learning"]
        enrolled.log.write_text("")


@pytest.mark.parametrize(
    "target",
    ["kinfolk.sources.live.sensors.Sensors.__init__", "kinfolk.frontends.systemd.status_of"],
    ids=["a thread as a timed pause ends", "a task"],
)
def test_a_dead_worker_ends_the_process_with_an_error(kinfolk, systemd, target):
    (broken,) = breakable(kinfolk, target)
    with kinfolk.daemon() as daemon:
        wait_for(lambda: "READY=1" in systemd)
        kinfolk("pause")
        broken.touch()
        kinfolk("pause", "--for", "0.5s", status=None)
        assert daemon.wait(40) == 1
        assert "a part of it has died" in kinfolk.log.read_text()
        kinfolk.log.write_text("")


def login(broker, password):
    return f'{broker.settings}username = "kinfolk"\npassword = "{password}"\n'


def test_doctor_logs_in_to_the_broker(kinfolk, tmp_path):
    with Broker(tmp_path / "broker", "right") as broker:
        kinfolk.configure(room("hall") + NO_BUS + login(broker, "wrong"))
        assert "refused the login" in failures(kinfolk).get("broker", "")
        kinfolk.configure(room("hall") + NO_BUS + login(broker, "right"))
        assert failures(kinfolk) == {}
        assert broker.retained() == {}


def test_doctor_asks_the_recogniser_what_it_is(kinfolk, tmp_path, monkeypatch):
    def examine(port):
        address = f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{port}"'
        kinfolk.configure(proxied("kitchen")[0] + NO_BUS + address)
        return failures(kinfolk)

    with Broker(tmp_path / "broker") as broker, Recogniser() as recogniser:
        assert list(examine(broker.port)) == ["recogniser"]
        assert examine(recogniser.port) == {}
        monkeypatch.setattr(satellite, "INFO", Info(tts=satellite.INFO.tts))
        assert "no speech-to-text" in examine(recogniser.port)["recogniser"]


def test_doctor_finds_a_proxys_port_taken(kinfolk):
    kitchen, port = proxied("kitchen")
    with Recogniser() as recogniser, socket.create_server(("127.0.0.1", port)):
        kinfolk.configure(kitchen + NO_BUS + recogniser.settings)
        assert "already in use" in failures(kinfolk).get("proxy", "")


def test_doctor_names_a_missing_extra(kinfolk, tmp_path, monkeypatch):
    with Broker(tmp_path / "broker") as broker, Recogniser() as recogniser:
        kinfolk.configure(proxied("kitchen")[0] + NO_BUS + broker.settings + recogniser.settings)
        ours = ("kinfolk.frontends.mqtt", "kinfolk.frontends.wyoming", "wyoming.")
        for name in [name for name in sys.modules if name.startswith(ours)]:
            monkeypatch.delitem(sys.modules, name)
        for name in ("aiomqtt", "wyoming"):
            monkeypatch.setitem(sys.modules, name, None)
        found = failures(kinfolk)
    assert found.keys() == {"broker", "recogniser"}
    assert all("[home]" in detail for detail in found.values())


def test_a_daemons_broker_and_recogniser_are_reported_whoever_asks(kinfolk, tmp_path):
    other, port = type(kinfolk)(tmp_path / "other"), free_port()
    other.env["KINFOLK_SOCKET"] = str(kinfolk.home.socket)

    def problems():
        return [problem["text"] for problem in kinfolk.call("presence.status")["problems"]]

    with Broker(tmp_path / "broker", "right") as broker:
        address = f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{port}"'
        kinfolk.configure(proxied("kitchen")[0] + NO_BUS + login(broker, "wrong") + address)
        with kinfolk.daemon():
            assert failures(other).keys() == {"broker", "recogniser"}
            wait_for(lambda: len(problems()) == 2, "both problems")
            assert "refused the login" in " ".join(problems())
            assert "kinfolk " not in " ".join(problems())
            with Recogniser(port):
                assert failures(other).keys() == {"broker"}
                assert len(problems()) == 1


@pytest.mark.parametrize(
    ("device", "limit", "told"),
    [
        ("/var/swap", None, True),
        pytest.param("/var/swap", "0", False, marks=pytest.mark.slow),
        pytest.param("/dev/zram977", None, False, marks=pytest.mark.slow),
    ],
    ids=["no memory cgroup", "swap forbidden", "swap in memory"],
)
def test_doctor_says_when_the_daemon_can_be_swapped_to_disk(kinfolk, tmp_path, device, limit, told):
    """The daemon sees another kernel's files, in a mount namespace of its own."""
    (swaps := tmp_path / "swaps").write_text(f"Filename Type Size\n{device} file 1024\n")
    (cgroups := tmp_path / "cgroups").mkdir()
    if limit:
        (cgroups / "memory.swap.max").write_text(f"{limit}\n")
    mounts = f'mount --bind "{swaps}" /proc/swaps && mount --bind "{cgroups}" /sys/fs/cgroup'
    shell = ["sh", "-c", f'{mounts} && exec "$@"', "sh"]
    kinfolk.command = ["unshare", "--mount", "--map-root-user", *shell, *kinfolk.command]
    with kinfolk.daemon():
        found = {f["check"]: f["detail"] for f in kinfolk.json("doctor", status=None)}
    assert ("cgroup_enable=memory" in found.get("swap", "")) == told


@pytest.mark.parametrize(
    ("allowed", "refused"), [("other/#", "publish to "), ("kinfolk/#", "publish to homeassistant/")]
)
def test_a_broker_that_refuses_messages_is_a_fault_until_it_takes_them(
    kinfolk, tmp_path, networks, monkeypatch, allowed, refused
):
    monkeypatch.setattr(session, "HEARTBEAT_S", 0.5)
    with Broker(tmp_path / "broker", access=f"topic readwrite {allowed}\n") as broker:
        kinfolk.configure(toml := room("hall") + NO_BUS + broker.settings)
        assert refused in failures(kinfolk).get("broker", "")
        with running(kinfolk.home.data_folder, toml, networks) as opened:
            assert refused in status_of(opened)["problems"][0]["text"]
            (tmp_path / "broker/access").write_text("topic readwrite #\n")
            broker.process.send_signal(signal.SIGHUP)
            wait_for(lambda: not status_of(opened)["problems"], "the fault to end")
            assert any(topic.endswith("/config") for topic in broker.retained())


def test_doctor_finds_a_broker_that_refuses_subscriptions(kinfolk):
    """Mosquitto's access file grants them all, so this broker is the test's own."""

    def serve(server):
        with server.accept()[0] as client, client.makefile("rb") as packets:
            while head := packets.read(2):
                body = packets.read(head[1])
                answers = {
                    1: b"\x20\3\0\0\0",
                    3: b"\x40\2" + body[-3:-1],
                    8: b"\x90\4" + body[:2] + b"\0\x87",
                }
                client.sendall(answers.get(head[0] >> 4, b""))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        mqtt = f'[mqtt]\nhost = "127.0.0.1"\nport = {server.getsockname()[1]}\n'
        kinfolk.configure(room("hall") + NO_BUS + mqtt)
        assert "subscribe to kinfolk/" in failures(kinfolk).get("broker", "")


def test_who_calls_no_room_empty_that_it_cannot_watch(kinfolk):
    with Mjpeg() as camera, Recogniser() as recogniser:
        rooms = room("hall", camera="missing.mkv") + room("den", camera=camera.url)
        kinfolk.configure(rooms + proxied("study")[0] + NO_BUS + recogniser.settings)
        with kinfolk.daemon():
            wait_for(lambda: "den: Nobody is in view." in kinfolk("who").out, "the camera")
            assert kinfolk("who", "--room", "Hall").out == "Kinfolk cannot tell who is here.\n"
            assert "only when they speak" in kinfolk("who", "--room", "study").out
