"""Kinfolk and a real Home Assistant, in a network namespace that has only loopback."""

import filecmp
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import samples
from tests.support.broker import Broker
from tests.support.command import CACHE
from tests.support.looping import nobody, playing
from tests.support.mjpeg import Mjpeg
from tests.support.satellite import TEXT, Recogniser, pcm
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, THIRD, VISITOR, proxied, room

HERE = Path(__file__).parent
ENVIRONMENT = CACHE / "home-assistant"
PYTHON = ENVIRONMENT / "bin" / "python"
INSIDE = "KINFOLK_TEST_IN_NAMESPACE"
SPEAKER = "sensor.kinfolk_kitchen_command_speaker"
OCCUPIED = "binary_sensor.kinfolk_kitchen_occupied"
PICTURE = "image.kinfolk_someone_unknown_picture"


def install():
    requirements, installed = HERE / "requirements.txt", ENVIRONMENT / "requirements.txt"
    if PYTHON.exists() and installed.exists() and filecmp.cmp(installed, requirements):
        return
    if python := shutil.which("python3.14"):
        subprocess.run([python, "-m", "venv", "--clear", ENVIRONMENT], check=True)
    elif shutil.which("micromamba"):
        packages = ["-c", "conda-forge", "python=3.14", "pip"]
        subprocess.run(["micromamba", "create", "-qy", "-p", ENVIRONMENT, *packages], check=True)
    else:
        pytest.skip("Home Assistant needs python3.14, or micromamba to install it")
    subprocess.run([PYTHON, "-m", "pip", "install", "-qr", requirements], check=True)
    shutil.copy(requirements, installed)


class HomeAssistant:
    def __init__(self, folder):
        self._folder, self.log = folder, folder / "log"
        folder.mkdir()
        (folder / "configuration.yaml").touch()

    def __enter__(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                [PYTHON, "-I", HERE / "embedded.py", self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self("states")
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=120)

    def __call__(self, *words):
        print(json.dumps(words, default=str), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self.log.read_text()
        return json.loads(line)

    def until(self, entity_id, state):
        """Return the entity's attributes once it is in that state."""
        now = lambda: self("states").get(entity_id, {})  # noqa: E731
        wait_for(lambda: now().get("state") == state, f"{entity_id} to be {state}", 90)
        return now()

    def complaints(self):
        parts = ("discovery", "entity", "models", "event", "image")
        faults = (*(f"mqtt.{part}" for part in parts), "sensor", "template", "automation")
        return [
            line for line in self.log.read_text().splitlines() if any(f in line for f in faults)
        ]

    def until_gone(self, name):
        def traces():
            return [e for e in (*self("registered"), *self("states")) if f"_{name.lower()}" in e]

        wait_for(lambda: not traces(), f"the entities of {name} to go", 90)


def ran_in_a_namespace(request):
    """Run the test again inside one, unless this is that run."""
    if os.environ.get(INSIDE):
        return False
    install()
    namespace = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && "$@"']
    again = [sys.executable, "-m", "pytest", "-m", "slow", f"{__file__}::{request.node.name}"]
    environment = os.environ | {INSIDE: "1", "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    subprocess.run([*namespace, "sh", *again], env=environment, check=True)
    return True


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
            assert len(ha("registered")) == 12
            assert ha("announced") == []
            daemon.close()
            ha.until("switch.kinfolk_pause", "unavailable")
        kept = json.dumps(broker.retained())
        assert THIRD in kept
        assert FIRST not in kept
        assert SECOND not in kept
    assert not ha.complaints()


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_recipes_in_the_docs_run(kinfolk, enrolled, tmp_path, request):
    member, stranger = (playing(name) for name in (FIRST, VISITOR))
    if ran_in_a_namespace(request):
        return
    ha = HomeAssistant(tmp_path / "home-assistant")
    with Broker(tmp_path / "broker") as broker, Mjpeg(nobody) as camera, broker.watch() as radar:
        kitchen = room("kitchen", camera=camera.url, occupancy_topic="zigbee2mqtt/radar")
        settings = f"{kitchen}leave_after_s = 3\n{broker.settings}"
        kinfolk.configure(f"{settings}stranger_picture = true")
        with ha:
            with kinfolk.daemon():
                add_broker(ha, broker)
                assert ha.until(OCCUPIED, "off")["device_class"] == "occupancy"
                lights_follow_occupancy(ha, kinfolk, camera, member, radar)
                assert ha("notified") == []

                camera.picture = stranger
                [(message, picture)] = wait_for(lambda: ha("notified"), "the notice")
                [question] = kinfolk.json("review")
                card = f'Their card in "Who is this?" is {question["id"]}.'
                assert message == f"Someone unknown is in the kitchen. {card}"
                assert bytes.fromhex(picture).startswith(b"\xff\xd8")
                kinfolk("pause")
                wait_for(lambda: ha("picture", PICTURE) is None, "the picture to go")
            ha.until("event.kinfolk_someone_unknown", "unavailable")
            kinfolk.configure(settings)
            with kinfolk.daemon():
                ha.until("switch.kinfolk_pause", "on")
                wait_for(lambda: PICTURE not in ha("registered"), "the image entity to go")
                assert len(ha("notified")) == 1
                kinfolk("resume")
                assert wait_for(lambda: ha("notified")[1:], "the second notice")[0][1] is None
    assert not ha.complaints()


def lights_follow_occupancy(ha, kinfolk, camera, member, radar):
    def stays_lit():
        ha.until(OCCUPIED, "unavailable")
        time.sleep(12)  # Longer than the recipe waits.
        assert ha("states")["light.kitchen"]["state"] == "on"

    camera.picture = member
    ha.until("light.kitchen", "on")
    kinfolk("pause")
    stays_lit()
    kinfolk("resume")
    ha.until(f"binary_sensor.kinfolk_{FIRST.lower()}", "on")
    camera.kill()
    stays_lit()
    camera.picture = nobody
    camera.start()
    ha.until("light.kitchen", "off")

    radar.publish("zigbee2mqtt/radar", '{"presence": true}')
    ha.until("light.kitchen", "on")
    assert ha.until(OCCUPIED, "on")["held_by"] == "sensor"
    radar.publish("zigbee2mqtt/radar", '{"presence": false}')
    ha.until("light.kitchen", "off")


def add_broker(ha, broker):
    other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    ha("add", "mqtt", {"broker": "127.0.0.1", "port": broker.port, "other_settings": other})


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
