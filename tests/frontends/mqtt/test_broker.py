import io
import json
import logging
import shutil
import socket
import threading
from contextlib import ExitStack, suppress
from itertools import takewhile

import pytest

from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.frontends.mqtt import service, session
from kinfolk.frontends.operations import backup as backups
from kinfolk.household.erasure import forget
from tests.support.broker import Broker
from tests.support.samples import recording, video
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, VISITOR, opened_home, proxied, room, running

KITCHEN = room("kitchen")


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "LAST_RETRY_S", 0.1)
    monkeypatch.setattr(service, "FIRST_RETRY_S", 0.1)
    with Broker(tmp_path / "broker") as broker:
        yield broker


@pytest.fixture
def watcher(broker):
    with broker.watch() as watcher:
        yield watcher


@pytest.fixture
def start(tmp_path, broker, networks, enrolled):
    return lambda toml=KITCHEN: running(tmp_path / "home", toml + broker.settings, networks)


def logged(caplog):
    return [r.getMessage() for r in caplog.records if "MQTT" in r.getMessage()]


def removed(watcher):
    """The keys of the entities that were published with only their platform."""
    return {k for c in watcher.configs() for k, e in c["components"].items() if len(e) == 1}


def test_entities_follow_a_recording_and_hold_no_media(start, watcher):
    clip = video(FIRST)
    rooms = room("kitchen", camera=clip, microphone=clip)
    rooms += room("hall", microphone=recording(VISITOR))
    rooms += room("porch", camera=video(VISITOR))
    with start(rooms + "[presence]\nleave_after_s = 3\n"):
        watcher.until("kitchen camera", "ON")
        watcher.until(FIRST, "ON")
        watcher.until(f"{FIRST} room", "kitchen")
        assert watcher.until("kitchen occupants", FIRST)["people"] == [FIRST]
        assert watcher.until("kitchen occupied", "ON")["held_by"] in ("face", "body")
        watcher.until("kitchen last speaker", FIRST)
        watcher.until("hall last speaker", "(someone unknown)")
        assert watcher.until("kitchen camera", "OFF")["status"] == "ended"
        watcher.until(f"{FIRST} room", "not_home")
        watcher.until("kitchen occupants", "(nobody)")
        assert not watcher.until("kitchen occupied", None)["available"]
    states = [state["state"] for state in watcher.states("kitchen occupied")]
    assert "OFF" not in states[states.index("ON") :]
    assert "image" not in {c["platform"] for c in watcher.configs()[-1]["components"].values()}
    events = lambda name: {(e["event_type"], e["person"], e["room"]) for e in watcher.states(name)}  # noqa: E731
    assert events("Arrival") == {("arrived", FIRST, "kitchen")}
    assert events("Someone unknown") == {("arrived", None, "porch")}
    assert events("Speech") >= {("spoke", FIRST, "kitchen"), ("spoke", None, "hall")}
    assert [state["state"] for state in watcher.states(SECOND)] == ["OFF"]
    assert max(len(text) for topic, text in watcher.messages if "config" not in topic) < 400
    watcher.until_status("offline")


def test_everything_is_sent_again_when_home_assistant_or_the_broker_restarts(start, broker, caplog):
    caplog.set_level(logging.INFO, "kinfolk")
    with start():
        with broker.watch() as watcher:
            watcher.until_status("online")
            before = broker.retained()
            watcher.messages.clear()
            watcher.publish("homeassistant/status", "online")
            wait_for(lambda: before.items() <= dict(watcher.messages).items(), "everything")
        broker.restart()
        wait_for(lambda: broker.retained() == before, "the retained messages")
        connected, gone, back = wait_for(lambda: logged(caplog)[2:] and logged(caplog))
    assert "unavailable (the connection ended)" in gone
    assert back == connected


def test_renaming_keeps_the_entities_and_no_name_is_ever_in_a_topic(start, broker, watcher):
    with start() as opened:
        before, old = watcher.component(FIRST), FIRST
        topics = set(wait_for(lambda: "online" in (kept := broker.retained()).values() and kept))
        for name in ("a/b", "#1", "+", "{{ x }}", "None"):
            opened.household.rename(old, old := name)
            renamed = {"name": name, "default_entity_id": f"binary_sensor.Kinfolk {name}"}
            assert watcher.component(name) == before | renamed
            assert watcher.states(name)[-1]["person"] == name
        assert set(broker.retained()) == topics
    assert not removed(watcher)
    assert FIRST not in json.dumps(broker.retained())


@pytest.mark.parametrize("down", ["nothing", "the broker", "the daemon", "a broker that forgets"])
def test_forgetting_removes_entities_and_retained_messages(start, broker, tmp_path, networks, down):
    with start(room("kitchen", microphone=recording(FIRST, seconds=2))) as opened:
        with broker.watch() as watcher:
            watcher.until("kitchen last speaker", FIRST)
        person_id = opened.household.require(FIRST)
        if down == "the broker":
            broker.stop()
        elif down == "a broker that forgets":
            broker.kill()
        if down != "the daemon":
            forget(opened.household, FIRST)
        if down == "the broker":
            broker.start()
        if down in ("nothing", "the broker"):
            wait_for(lambda: person_id not in json.dumps(broker.retained()), "the clean-up")
            assert FIRST not in json.dumps(broker.retained())
            return
    if down == "the daemon":
        with opened_home(tmp_path / "home", "", networks) as opened:
            forget(opened.household, FIRST)
    else:
        broker.start()
    with broker.watch() as watcher, start(room("hall")):
        watcher.until_status("online")
        wait_for(lambda: len({key for key in removed(watcher) if person_id in key}) == 2)
        wait_for(lambda: "kitchen" not in json.dumps(broker.retained()), "the old room to go")
        wait_for(lambda: person_id not in json.dumps(broker.retained()), "the clean-up")
        assert FIRST not in json.dumps(broker.retained())
        assert SECOND in json.dumps(broker.retained())


def test_a_removal_that_home_assistant_slept_through_is_repeated_namelessly(start, watcher):
    with start() as opened:
        watcher.until_status("online")
        watcher.publish("homeassistant/status", "offline")
        watcher.publish(watcher.component("Pause")["command_topic"], "ON")
        watcher.until("Pause", "ON")
        forget(opened.household, FIRST)
        keys = wait_for(lambda: removed(watcher))
        wait_for(lambda: len(watcher.configs()) == 3)
        watcher.messages.clear()
        watcher.publish("homeassistant/status", "online")
        wait_for(lambda: len(watcher.configs()) == 4)
    assert [keys <= config["components"].keys() for config in watcher.configs()] == [
        False,
        True,
        True,
        False,
    ]
    assert removed(watcher) == keys
    assert FIRST not in json.dumps(watcher.messages)


def test_the_switch_pauses_and_resumes_but_a_retained_order_does_neither(start, broker, watcher):
    with start() as opened:
        topic = watcher.component("Pause")["command_topic"]
        watcher.publish(topic, "ON")
        watcher.until("Pause", "ON")
        assert opened.control.paused
    watcher.publish(topic, "OFF", retain=True)
    with start() as opened:
        wait_for(lambda: topic not in broker.retained(), "the retained order to be cleared")
        watcher.publish(topic, "OFF", retain=True)
        wait_for(lambda: topic not in broker.retained(), "the retained order to be cleared")
        assert opened.control.paused
        watcher.publish(topic, "OFF")
        watcher.until("Pause", "OFF")
        assert not opened.control.paused


def test_nonsense_on_the_command_topic_costs_one_line(start, watcher, caplog):
    with start() as opened:
        topic = watcher.component("Pause")["command_topic"]
        for payload in (b"\xff\xfe", b"{}", b"", b"ON" * 5_000_000, b"maybe"):
            watcher.publish(topic, payload)
        wait_for(lambda: logged(caplog))
        assert not opened.control.paused
        watcher.publish(topic, "on")
        watcher.until("Pause", "ON")
        assert len(logged(caplog)) == 1


def test_a_new_discovery_prefix_leaves_no_names_under_the_old_one(start, broker, watcher):
    with start():
        watcher.until_status("online")
    broker.settings += 'discovery_prefix = "elsewhere"'
    with start():
        prefixes = lambda: {topic.split("/")[0] for topic in broker.retained()}  # noqa: E731
        wait_for(lambda: prefixes() == {"kinfolk", "elsewhere"}, "the old prefix to be cleared")


def test_two_households_on_one_broker_do_not_collide(tmp_path, broker, watcher, networks):
    with (
        running(tmp_path / "one", KITCHEN + broker.settings, networks) as one,
        running(tmp_path / "other", KITCHEN + broker.settings, networks) as other,
    ):
        configs = wait_for(lambda: len(watcher.configs()) == 2 and watcher.configs())
        ids = [{e["unique_id"] for e in config["components"].values()} for config in configs]
        assert not ids[0] & ids[1]
        watcher.publish(configs[0]["components"]["pause"]["command_topic"], "ON")
        wait_for(lambda: one.control.paused)
        assert not other.control.paused
        wait_for(lambda: list(broker.retained().values()).count("online") == 2)


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ('password = "s3cr3t"\nca_file = "CA"', "Connected"),
        ('password = "s3cr3t!"\nca_file = "CA"', "refused the login"),
        ('password = "s3cr3t"\ntls = true', "certificate is not trusted"),
    ],
)
def test_login_and_tls_work_or_say_why_and_no_password_is_logged(
    tmp_path, networks, caplog, settings, outcome
):
    caplog.set_level(logging.DEBUG)
    with Broker(tmp_path / "broker", "s3cr3t", tls=True) as broker:
        login = f'username = "kinfolk"\n{settings}'.replace("CA", str(broker.ca_file))
        with running(tmp_path / "home", KITCHEN + broker.settings + login, networks) as opened:
            (line,) = logged(caplog)
    assert outcome in line
    assert "s3cr3t" not in caplog.text + repr(opened.household.settings)


def test_a_certificate_that_cannot_be_read_is_named(start, tmp_path, broker):
    shutil.copy(__file__, tmp_path / "ca.pem")
    broker.settings += f'ca_file = "{tmp_path}/ca.pem"'
    with pytest.raises(BadInputError, match=r"ca\.pem cannot be used"), start():
        pass


def test_a_broker_whose_message_never_ends_is_left_with_one_line(
    tmp_path, networks, monkeypatch, caplog
):
    monkeypatch.setattr(service, "ANSWER_WITHIN_S", 0.5)
    monkeypatch.setattr(session, "HEARTBEAT_S", 0.1)
    left = threading.Event()

    def babble(listener):
        with suppress(OSError), listener.accept()[0] as client:
            client.recv(1000)
            client.sendall(b"\x20\x03\x00\x00\x00" + b"\x30\xff\xff\xff\x7f")
            while client.send(b"x"):
                left.wait(0.01)
        left.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=babble, args=(listener,), daemon=True).start()
        mqtt = f'[mqtt]\nhost = "127.0.0.1"\nport = {listener.getsockname()[1]}'
        with running(tmp_path, KITCHEN + mqtt, networks):
            assert left.wait(30)
            assert len(wait_for(lambda: logged(caplog))) == 1


def test_each_entity_asks_for_an_id_that_no_area_can_change(start, watcher):
    with start():
        occupants = watcher.component("kitchen occupants")
    assert occupants.get("default_entity_id") == "sensor.Kinfolk kitchen occupants"


def test_home_assistants_start_is_heard_whatever_the_discovery_prefix(start, broker, watcher):
    broker.settings += 'discovery_prefix = "elsewhere"'
    with start():
        watcher.until_status("online")
        watcher.publish("homeassistant/status", "online")
        wait_for(lambda: len(watcher.configs()) == 2, "the configuration to come again")


def test_states_follow_each_new_configuration(tmp_path, broker, watcher, networks):
    def follow_configuration(number):
        wait_for(lambda: len(watcher.configs()) == number, "the configuration")
        states = {watcher.component(n)["state_topic"] for n in ("Pause", "study command speaker")}

        def since():
            topics = [topic for topic, _ in reversed(watcher.messages)]
            return set(takewhile(lambda topic: not topic.endswith("/config"), topics))

        wait_for(lambda: states <= since(), "the states", 20)

    toml = proxied("study")[0] + broker.settings + '[wyoming]\nrecogniser = "127.0.0.1:1"'
    with running(tmp_path / "home", toml, networks) as opened:
        follow_configuration(1)
        opened.household.add(FIRST, [])
        follow_configuration(2)


@pytest.mark.parametrize("backup_is", ["older than the broker", "from another machine"])
@pytest.mark.parametrize("restored", ["while it runs", "while it is stopped"])
def test_forgetting_after_a_restore_leaves_no_retained_message(
    start, broker, tmp_path, networks, backup_is, restored
):
    def restore_and_forget(opened):
        files = [MediaFile("backup", io.BytesIO(backup.contents))]
        backups.restore(opened.household, files, replace=True)
        forget(opened.household, FIRST)

    def devices():
        return list(broker.retained().values()).count("online")

    other = shutil.copytree(tmp_path / "home", tmp_path / "other", symlinks=True)
    toml = KITCHEN + broker.settings * (backup_is == "from another machine")
    with running(other, toml, networks) as opened:
        wait_for(lambda: devices() == bool(opened.household.settings.mqtt.host))
        backup = backups.backup(opened.household)
    with ExitStack() as daemon:
        opened = daemon.enter_context(start())
        wait_for(lambda: devices() == 1)
        if restored == "while it runs":
            restore_and_forget(opened)
        else:
            daemon.close()
            with opened_home(tmp_path / "home", "", networks) as opened:
                restore_and_forget(opened)
            daemon.enter_context(start())

        def is_clean():
            kept = broker.retained()
            ids = {topic.split("/")[1] for topic in kept if topic.startswith("kinfolk/")}
            return FIRST not in json.dumps(kept) and SECOND in json.dumps(kept) and len(ids) == 1

        wait_for(is_clean, "the clean-up", 20)
