import pytest

from kinfolk.errors import BadInputError
from kinfolk.settings import Settings, with_sensors
from kinfolk.settings_file import load_settings

CLEAN = '[[rooms]]\nname = "Küche"\ncamera = "/dev/video2"\n[presence]\nleave_after_s = 5\n'
TOPIC = '[[rooms]]\nname = "a"\noccupancy_topic = "{}"\n'
BROKER = "[mqtt]\nhost = 'a'\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "config.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(path)

    return load


def test_no_file_means_one_room_with_the_default_sensors(tmp_path):
    room = load_settings(tmp_path / "config.toml").room()
    assert (room.camera, room.microphone) == ("default", "default")


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load("\ufeff" + CLEAN.replace("\n", "\r\n")) == load(CLEAN) != Settings()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[presence]\nleave_after = 5", "presence.leave_after is not a setting"),
        ("[presence]\nleave_after = 5", "nearest is presence.leave_after_s"),
        ("[presense]\nleave_after_s = 5", "nearest is presence."),
        ("camera = '/dev/video0'", "nearest is rooms.camera"),
        ("[[rooms]]\nname = 'a'\ncamra = 'x'", "rooms[1].camra is not a setting"),
        ("[presence]\nleave_after_s = 'soon'", "presence.leave_after_s: "),
        ("[rooms]\nname = 'a'", "[[rooms]]"),
        ("[[rooms]]\nname = 'a'\n[[rooms]]\nname = 'A'", "two rooms have the same name"),
        ("[presence\n", "line 1"),
        ("[mqtt]\nusername = 'a'\npassword = 'b'", 'name the broker, as in host = "'),
        ("[mqtt]\nca_file = 'a.pem'", 'name the broker, as in host = "'),
        ("[mqtt]\ndiscovery_prefix = 'ha'", 'name the broker, as in host = "'),
        ("[learning]\nenabled = False\n", "enabled = false, in small letters"),
        ("[presence]\nleave_after_s = 30s", "leave_after_s as a plain number"),
        ("[mqtt]\nport = 1,883\nhost = 'a'", "port as a plain number"),
        ("[mqtt]\nbroker = 'a'", "nearest is mqtt.host"),
        ("[mqtt]\nhost = 'a'\nuser = 'b'", "nearest is mqtt.username"),
        ("[wyoming]\nuri = 'a'", "nearest is wyoming.recogniser"),
        ("[[rooms]]\nname = 'a'\nmic = 'b'", "nearest is rooms.microphone"),
        ("[mqtt]\npassword = 123456", "mqtt.password: put the value in quotes"),
        ("[[rooms]]\nname = 'a'\ncamera = 0", "rooms[1].camera: put the value in quotes"),
        ("[mqtt]\npassword = hunter2", "in straight quotes"),
        ("[mqtt]\nhost =\xa0'a'", "non-breaking space"),
        ("[mqtt]\nhost = 192.168.1.5", "in straight quotes"),
        ('[mqtt]\npassword = "a\\z"', "in single quotes"),
        ("[[rooms]]\nignore = [[0.6, 0.1, 0.9, 0.4]]\nname = 'a'", "runs off the picture"),
        ("[[rooms]]\nignore = [[600, 100, 90, 40]]\nname = 'a'", "as fractions of the picture"),
        ("[[rooms]]\nignore = [0.6, 0.1, 0.3, 0.4]\nname = 'a'", "[[x, y, width, height], ...]"),
        ("[[rooms]]\nrotate = 45\nname = 'a'", "rooms[1].rotate: give 0, 90, 180 or 270"),
        ("[[rooms]]\nrotate = 'left'\nname = 'a'", "rooms[1].rotate: give 0, 90, 180 or 270"),
        (TOPIC.format("radar"), "an occupancy_topic needs a broker"),
        (TOPIC.format("frigate/+/person") + BROKER, "rooms[1].occupancy_topic: name one sensor's"),
        (TOPIC.format("zigbee2mqtt/#") + BROKER, "no + or #"),
        (TOPIC.format("$share/group/radar") + BROKER, "no $ in front"),
        (TOPIC.format("") + BROKER, "give an MQTT topic"),
        (TOPIC.format("a\\u0000b") + BROKER, "give an MQTT topic"),
        (TOPIC.format("a" * 501) + BROKER, "at most 500 characters"),
        (TOPIC.format("kinfolk/1a2b/room_3c_occupied") + BROKER, "one of Kinfolk's own"),
        (TOPIC.format("ha/binary_sensor/kinfolk_ada/state") + BROKER, "one of Kinfolk's own"),
        (
            TOPIC.format("ha/binary_sensor/top_floor_a_occupied/state")
            + f"{BROKER}name = 'Top floor'",
            "one of Kinfolk's own",
        ),
        ("[[rooms]]\nname = 'a'\nradar = 'b'", "nearest is rooms.occupancy_topic"),
        ("[[rooms]]\nname = 'a'\nleave_after_s = 0", "rooms[1].leave_after_s: "),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("a = " + "[" * 100_000, "not valid TOML"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_mistake_is_named(load, text, said):
    with pytest.raises(BadInputError, match=r"config\.toml") as raised:
        load(text)
    assert said in str(raised.value)


def test_a_mistake_does_not_show_a_password(load):
    with pytest.raises(BadInputError) as raised:
        load("[[rooms]]\nname = 'a'\ncamra = 'rtsp://u:hunter2@127.0.0.1/'")
    assert "hunter2" not in str(raised.value)


def test_none_switches_one_sensor_off_and_leaves_the_other():
    room = with_sensors(Settings().room(), "None", None)
    assert (room.camera, room.microphone) == (None, "default")


@pytest.mark.parametrize(("typed", "degrees"), [(90, 90), (-90, 270), (360, 0)])
def test_a_camera_may_be_turned_either_way(load, typed, degrees):
    assert load(f"[[rooms]]\nname = 'a'\nrotate = {typed}").room().rotate == degrees


def test_a_region_may_reach_the_edge_though_its_numbers_were_rounded(load):
    assert load("[[rooms]]\nname = 'a'\nignore = [[0.667, 0.7, 0.334, 0.3]]").room().ignore


def test_a_region_that_runs_off_the_picture_cannot_be_added(kinfolk):
    assert "runs off the picture" in kinfolk("ignore", "--add", "0.6,0.1,0.9,0.4", status=1).err
    assert kinfolk.json("ignore") == []


def test_an_empty_host_switches_mqtt_off_and_keeps_the_login(load):
    assert not load("[mqtt]\nhost = ''\nusername = 'a'").mqtt.host
    assert not load(TOPIC.format("radar") + "[mqtt]\nhost = ''").mqtt.host
