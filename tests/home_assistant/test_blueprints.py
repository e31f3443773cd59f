"""The blueprints in a real Home Assistant, driven by the real daemon."""

import time

import pytest

from tests.support import samples
from tests.support.broker import Broker
from tests.support.home_assistant import HomeAssistant, add_broker, ran_in_a_namespace
from tests.support.looping import nobody, playing
from tests.support.mjpeg import Mjpeg
from tests.support.satellite import Recogniser, pcm
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, SECOND, VISITOR, proxied, room

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

OCCUPIED = "binary_sensor.kinfolk_kitchen_occupied"
CAMERA = "binary_sensor.kinfolk_kitchen_camera"
PAUSE = "switch.kinfolk_pause"
PICTURE = "image.kinfolk_someone_unknown_picture"
LIGHT, SATELLITE = "light.kitchen", "assist_satellite.kitchen"
SETTLE_S = 8
UNKNOWN = "I do not know whose music to play."


def present(name):
    return f"binary_sensor.kinfolk_{name.lower()}"


def automate(ha, **inputs):
    paths = {f"kinfolk/{name}.yaml": given for name, given in inputs.items()}
    assert ha("automate", paths) == ["on"] * len(inputs), ha.log.read_text()


@pytest.fixture
def ha(kinfolk, tmp_path):
    core = HomeAssistant(tmp_path / "home-assistant")
    kinfolk("blueprints", tmp_path / "home-assistant")
    return core


def test_lights_and_greetings_follow_arrivals_and_nothing_else(
    ha, kinfolk, enrolled, tmp_path, request
):
    member = playing(FIRST)
    if ran_in_a_namespace(request):
        return

    def comes_in():
        camera.picture = nobody
        ha.until(OCCUPIED, "off")
        ha.until(present(FIRST), "off")
        time.sleep(SETTLE_S)
        camera.picture = member
        ha.until(LIGHT, "on")

    def light_stays(state):
        ha.until(OCCUPIED, "unavailable")
        time.sleep(12)  # Longer than the blueprint waits.
        assert ha("states")[LIGHT]["state"] == state

    def is_found_again_in_silence():
        ha.until(present(FIRST), "on")
        time.sleep(1)
        assert (ha("states")[LIGHT]["state"], ha("announced")) == ("off", [f"Hello, {FIRST}!"])

    with (
        Broker(tmp_path / "broker") as broker,
        Mjpeg(nobody) as camera,
        broker.watch() as radar,
        ha,
    ):
        kitchen = room("kitchen", camera=camera.url, occupancy_topic="zigbee2mqtt/radar")
        hall = room("hall", occupancy_topic="zigbee2mqtt/hall")
        kinfolk.configure(f"{hall}{kitchen}leave_after_s = 3\n{broker.settings}")
        add_broker(ha, broker)
        ha("furnish")
        here = {"room": OCCUPIED, "settle": SETTLE_S}
        greeting, lights = here | {"satellite": SATELLITE}, here | {"lights": {"entity_id": LIGHT}}
        automate(ha, greeting=greeting, lights=lights)
        with kinfolk.daemon():
            ha.until(CAMERA, "on")
            comes_in()
            assert wait_for(lambda: ha("announced"), "the greeting") == [f"Hello, {FIRST}!"]
            kinfolk("pause")
            light_stays("on")
            ha("call", "light", "turn_off", LIGHT)
            kinfolk("resume")
            is_found_again_in_silence()
            time.sleep(SETTLE_S)
            camera.kill()
            ha.until(present(FIRST), "off")
            camera.start()
            is_found_again_in_silence()
        light_stays("off")
        with kinfolk.daemon():
            is_found_again_in_silence()

            automate(ha, greeting=greeting | {"greeting": "NAME"}, lights=lights)
            old = FIRST
            for name in ("007", "None", "{{ 6 * 7 }}"):
                kinfolk("rename", old, old := name)
                count = len(ha("announced"))
                comes_in()
                assert wait_for(lambda: ha("announced")[count:], "a greeting") == [name]  # noqa: B023

            radar.publish("zigbee2mqtt/hall", "OFF")
            elsewhere = {"room": "binary_sensor.kinfolk_hall_occupied"}
            automate(ha, greeting=greeting | elsewhere, lights=lights)
            ha("call", "light", "turn_off", LIGHT)
            comes_in()
            ha.until(present(FIRST), "on")
            camera.picture = nobody
            ha.until(LIGHT, "off")
            assert len(ha("announced")) == 4

            radar.publish("zigbee2mqtt/radar", '{"presence": true}')
            ha.until(LIGHT, "on")
            assert ha.until(OCCUPIED, "on")["held_by"] == "sensor"
            radar.publish("zigbee2mqtt/radar", '{"presence": false}')
            ha.until(LIGHT, "off")
    assert not ha.complaints()


def test_a_phone_hears_of_a_stranger_once(ha, kinfolk, enrolled, tmp_path, request):
    stranger = playing(VISITOR)
    if ran_in_a_namespace(request):
        return
    with Broker(tmp_path / "broker") as broker, Mjpeg(nobody) as camera, ha:
        settings = room("{{ 6 * 7 }}", camera=camera.url) + broker.settings
        kinfolk.configure(f"{settings}stranger_picture = true")
        add_broker(ha, broker)
        automate(ha, stranger={"phone": ha("furnish")})
        with kinfolk.daemon():
            ha.until("event.kinfolk_someone_unknown", "unknown")
            ha.until(PICTURE, "unknown")
            assert ha("notified") == []
            camera.picture = stranger
            [(message, picture)] = wait_for(lambda: ha("notified"), "the notice")
            [question] = kinfolk.json("review")
            card = f'Their card in "Who is this?" is {question["id"]}.'
            assert message == f"Someone unknown is in the {{{{ 6 * 7 }}}}. {card}"
            assert bytes.fromhex(picture).startswith(b"\xff\xd8")
            kinfolk("pause")
            wait_for(lambda: ha("picture", PICTURE) is None, "the picture to go")
        ha.until("event.kinfolk_someone_unknown", "unavailable")
        kinfolk.configure(settings)
        with kinfolk.daemon():
            ha.until(PAUSE, "on")
            wait_for(lambda: PICTURE not in ha("registered"), "the image entity to go")
            assert len(ha("notified")) == 1
            kinfolk("resume")
            assert wait_for(lambda: ha("notified")[1:], "the second notice")[0][1] is None
    assert not ha.complaints()


def test_each_speaker_gets_their_own_music(ha, kinfolk, enrolled, tmp_path, request):
    if ran_in_a_namespace(request):
        return

    def asks(name):
        (file := tmp_path / "command.pcm").write_bytes(
            pcm(samples.speech(name, seconds=2)) + bytes(24_000)
        )
        ha("transcribe", "stt.parrot_kinfolk_kitchen", file)
        return ha("say", "Play my music.", SATELLITE)

    with Broker(tmp_path / "broker") as broker, Recogniser() as recogniser, ha:
        kitchen, port = proxied("kitchen")
        kinfolk.configure(kitchen + broker.settings + recogniser.settings)
        add_broker(ha, broker)
        ha("furnish")
        speaker = "sensor.kinfolk_kitchen_command_speaker"
        choices = [
            {"person": "binary_sensor.kinfolk_forgotten", "music": "dirges"},
            {"person": present(FIRST), "music": "http://radio.invalid/jazz"},
            {"person": present(SECOND), "music": "1989", "kind": "album"},
        ]
        music = {"satellite": SATELLITE, "speaker": speaker, "player": "media_player.kitchen"}
        automate(ha, music=music | {"choices": choices})
        with kinfolk.daemon():
            ha("add", "wyoming", {"host": "127.0.0.1", "port": port})
            ha.until("stt.parrot_kinfolk_kitchen", "unknown")
            ha.until(speaker, "(nobody)")
            assert ha("say", "play my music", SATELLITE) == [UNKNOWN, []]
            assert asks(FIRST)[1] == [["music", "http://radio.invalid/jazz"]]
            assert ha("say", "play my music", "assist_satellite.hall")[1] == []
            assert ha("say", "play my music", None)[1] == []
            assert asks(VISITOR) == [UNKNOWN, []]
            kinfolk("rename", SECOND, "None")
            wait_for(lambda: ha("states")[present(SECOND)]["person"] == "None", "the new name")
            assert asks(SECOND)[1] == [["album", "1989"]]
        ha.until(speaker, "unavailable")
        assert ha("say", "play my music", SATELLITE) == [UNKNOWN, []]
    assert not ha.complaints()
