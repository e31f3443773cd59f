"""Kinfolk and a real Home Assistant, in a network namespace that has only loopback."""

import json
from contextlib import ExitStack

import pytest

from tests.support import samples
from tests.support.broker import Broker
from tests.support.home_assistant import HomeAssistant, add_broker, ran_in_a_namespace
from tests.support.satellite import TEXT, Recogniser, pcm
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, THIRD, VISITOR, proxied

SPEAKER = "sensor.kinfolk_kitchen_command_speaker"
OCCUPIED = "binary_sensor.kinfolk_kitchen_occupied"


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_home_assistant_follows_the_household(kinfolk, enrolled, tmp_path, request):
    video = samples.video(FIRST, seconds=8)
    if ran_in_a_namespace(request):
        return
    kinfolk("enroll", THIRD, samples.enrollment(THIRD))
    kinfolk("pause")
    ha = HomeAssistant(tmp_path / "home-assistant")
    with Broker(tmp_path / "broker") as broker, Recogniser() as recogniser, ExitStack() as daemon:
        kitchen, port = proxied("kitchen", camera=video, microphone=video)
        stay = "[presence]\nleave_after_s = 5\n"
        kinfolk.configure(kitchen + stay + broker.settings + recogniser.settings)
        process = daemon.enter_context(kinfolk.daemon())
        with ha:
            entities_appear(ha, broker)
            an_area_changes_no_new_id(ha, kinfolk)
            a_recording_is_followed(ha)
            the_status_is_shown(ha)
            speech_makes_the_round_trip(ha, port, tmp_path / "command.pcm")
            awkward_names_keep_their_entities(ha, kinfolk, tmp_path / "command.pcm")

            broker.restart()
            kinfolk("pause")
            ha.until("switch.kinfolk_pause", "on")
            process.kill()
            ha.until(f"binary_sensor.kinfolk_{FIRST.lower()}", "unavailable")
            daemon.close()
            daemon.enter_context(kinfolk.daemon())
            ha.until(f"binary_sensor.kinfolk_{FIRST.lower()}", "off")
            assert ha("announced") == [f"Hello, {FIRST}!"]

            kinfolk("forget", FIRST, "--yes")
            ha.until_gone(FIRST)
        kinfolk("forget", SECOND, "--yes")
        with ha:
            ha.until(f"binary_sensor.kinfolk_{THIRD.lower()}", "off")
            ha.until_gone(SECOND)
            assert len(ha("registered")) == 19
            assert ha("announced") == []
            daemon.close()
            ha.until("switch.kinfolk_pause", "unavailable")
        kept = json.dumps(broker.retained())
        assert THIRD in kept
        assert FIRST not in kept
        assert SECOND not in kept
    assert not ha.complaints()


def entities_appear(ha, broker):
    add_broker(ha, broker)
    ha.until("switch.kinfolk_pause", "on")
    people = [name.lower() for name in (FIRST, SECOND, THIRD)]
    expected = [
        *(f"binary_sensor.kinfolk_{name}" for name in people),
        *(f"sensor.kinfolk_{name}_room" for name in people),
        *(f"binary_sensor.kinfolk_kitchen_{sensor}" for sensor in ("camera", "microphone")),
        OCCUPIED,
        *(f"sensor.kinfolk_kitchen_{s}" for s in ("occupants", "last_speaker", "command_speaker")),
        *(f"event.kinfolk_{kind}" for kind in ("arrival", "speech", "someone_unknown")),
        "switch.kinfolk_pause",
        "binary_sensor.kinfolk_problem",
        "sensor.kinfolk_advice",
        *(f"sensor.kinfolk_kitchen_{s}" for s in ("health", "frame_rate", "face_size")),
        *(f"sensor.kinfolk_kitchen_{s}_named" for s in ("speech", "commands")),
    ]
    wait_for(lambda: len(ha("registered")) == len(expected), "the entities")
    assert ha("registered") == sorted(expected)
    assert ha("devices") == ["Kinfolk"]
    ha.until(SPEAKER, "(nobody)")


def an_area_changes_no_new_id(ha, kinfolk):
    before = set(ha("registered"))
    ha("give_area", "Cupboard")
    kinfolk("enroll", "Zoë O'Lee", samples.photo(samples.STRANGERS[1]))
    wait_for(lambda: len(ha("registered")) == len(before) + 2, "the new entities")
    new = {"binary_sensor.kinfolk_zoe_o_lee", "sensor.kinfolk_zoe_o_lee_room"}
    assert set(ha("registered")) - before == new
    ha.until("sensor.kinfolk_zoe_o_lee_room", "not_home")
    kinfolk("forget", "Zoë O'Lee", "--yes")
    ha.until_gone("zoe")


def a_recording_is_followed(ha):
    ha("call", "switch", "turn_off", "switch.kinfolk_pause")
    ha.until("binary_sensor.kinfolk_kitchen_camera", "on")
    ha.until(f"binary_sensor.kinfolk_{FIRST.lower()}", "on")
    ha.until(f"sensor.kinfolk_{FIRST.lower()}_room", "kitchen")
    assert ha.until("sensor.kinfolk_kitchen_occupants", FIRST)["count"] == 1
    ha.until("sensor.kinfolk_kitchen_last_speaker", FIRST)
    assert wait_for(lambda: ha("announced"), "the greeting") == [f"Hello, {FIRST}!"]
    wait_for(lambda: ha("states")["event.kinfolk_speech"].get("person") == FIRST, "the event")
    ha.until("binary_sensor.kinfolk_kitchen_camera", "off")
    ha.until(f"sensor.kinfolk_{FIRST.lower()}_room", "not_home")
    ha.until("sensor.kinfolk_kitchen_occupants", "(nobody)")
    ha("call", "automation", "turn_off", "automation.greet_by_name")


def the_status_is_shown(ha):
    assert ha.until("binary_sensor.kinfolk_problem", "off")["device_class"] == "problem"
    assert ha.until("sensor.kinfolk_kitchen_health", "working")["device_class"] == "enum"
    assert ha.until("sensor.kinfolk_kitchen_speech_named", "100")["unit_of_measurement"] == "%"
    ha.until("sensor.kinfolk_kitchen_commands_named", "unknown")
    size = ha("states")["sensor.kinfolk_kitchen_face_size"]
    assert (int(size["state"]) > 40, size["unit_of_measurement"]) == (True, "px")
    assert "The camera of kitchen has ended." in ha.until("sensor.kinfolk_advice", "2")["advice"]


def speech_makes_the_round_trip(ha, port, file):
    assert ha("add", "wyoming", {"host": "127.0.0.1", "port": port}) == "parrot (Kinfolk, kitchen)"
    ha.until("stt.parrot_kinfolk_kitchen", "unknown")
    for name, told in ((SECOND, f'is "{SECOND}"'), (VISITOR, "do not know"), (FIRST, FIRST)):
        file.write_bytes(pcm(samples.speech(name, seconds=2)) + bytes(24_000))
        text, prompt = ha("transcribe", "stt.parrot_kinfolk_kitchen", file)
        assert text == TEXT
        assert told in prompt


def awkward_names_keep_their_entities(ha, kinfolk, file):
    before, old = ha("registered"), FIRST
    states = {"None": "“None”", "unknown": "“unknown”"}
    for name in ("None", "unknown", "a/b #1", "{{ 6 * 7 }}", FIRST):
        kinfolk("rename", old, old := name)
        _, prompt = ha("transcribe", "stt.parrot_kinfolk_kitchen", file)
        assert f'is "{name}"' in prompt
        assert ha.until(SPEAKER, states.get(name, name))["person"] == name
        person = ha.until(f"binary_sensor.kinfolk_{FIRST.lower()}", "on")
        assert person["friendly_name"] == f"Kinfolk {name}"
        assert ha("registered") == before
    ha("call", "automation", "turn_on", "automation.greet_by_name")
