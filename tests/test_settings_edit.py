"""Changing `config.toml` as the page does, with no daemon."""

import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinfolk.app.client import Client
from kinfolk.errors import BadInputError
from kinfolk.settings_edit import Draft
from kinfolk.settings_file import load_settings

TEMPLATE = (Path(__file__).parent.parent / "packaging" / "config.toml").read_text()
CAMERA = "rtsp://ada:hunter2@10.0.0.5:554/s3cr3t?pwd=hunter3"
TYPED = f"""# Our home
[[rooms]]  # by the door
name = "hall"  # not the porch
# The password is on the sticker.
camera = '{CAMERA}'
microphone = '{CAMERA}'

# The broker is in the cellar.
[mqtt]
host = "10.0.0.2"  # fixed address
username = "kinfolk"
password = "hunter4"

# Added in May
[[rooms]]
name = "den"
# the end"""
LAYOUTS = [
    TYPED,
    TYPED.replace("\n", "\r\n"),
    TEMPLATE,
    "",
    "# None yet\nrooms = []  # until May\n# More\n[learning]\nenabled = true",
    '# Short\nmqtt.host = "h"\nrooms = [\n  # first\n  {name = "hall"},\n  {name = "den"},\n]\n',
    '[[rooms]]\nname = "hall"\n[rooms.camera]\nenv = "CAMERA"\n# Last\n[presence]\n',
]


@pytest.fixture
def ask(kinfolk, monkeypatch):
    for name, value in kinfolk.env.items():
        monkeypatch.setenv(name, value)
    kinfolk.configure(TYPED)
    return lambda **changes: Client().call("settings.change", **changes)


def comments(text):
    return [comment.strip() for comment in re.findall("#.*", text)]


@pytest.mark.parametrize("text", LAYOUTS, ids=range(len(LAYOUTS)))
@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.sampled_from("asrm"), st.integers(0, 9), st.text()), max_size=5),
)
def test_edits_mean_what_was_asked_and_keep_the_comments(text, edits):
    expected, before = tomllib.loads(text), comments(text)
    for kind, number, value in edits:
        draft, rooms = Draft(text.replace("\r\n", "\n")), expected.get("rooms", [])
        if kind == "a":
            draft.add_room({"name": value, "camera": None})
            expected["rooms"] = [*rooms, {"name": value}]
        elif kind == "m":
            draft.set("mqtt", {"password": value})
            expected.setdefault("mqtt", {})["password"] = value
        elif rooms and kind == "s":
            draft.set_room(number % len(rooms), {"camera": value})
            rooms[number % len(rooms)]["camera"] = value
        elif rooms:
            draft.remove_room(number % len(rooms))
            del rooms[number % len(rooms)]
        text = draft.text
        assert tomllib.loads(text) == expected
        assert [line for line in before if line not in text] == []


def test_the_comment_of_a_cleared_key_is_kept(kinfolk, ask):
    ask(mqtt={"host": None, "username": None, "password": None})
    assert sorted(comments(kinfolk.home.settings_file.read_text())) == sorted(comments(TYPED))


def test_a_key_can_be_changed_under_its_other_spelling(kinfolk, ask):
    kinfolk.configure('rooms = [{name = "a", wyoming_port = 1}]\n[wyoming]\nrecognizer = "h:2"')
    assert ask(wyoming={"recogniser": "h:3"})["wyoming"]["recogniser"] == "h:3"


def test_a_change_touches_its_own_line_alone(kinfolk, ask):
    kinfolk.configure(typed := TYPED.partition("\n\n# Added")[0] + "\n")
    ask(room={"was": "HALL", "name": "Porch"})
    assert kinfolk.home.settings_file.read_text() == typed.replace('"hall"', '"Porch"')
    assert kinfolk.home.settings_file.stat().st_mode & 0o077 == 0


def test_no_password_comes_back_and_each_is_kept(kinfolk, ask):
    shown = ask(room={"was": "hall", "rotate": 90}, mqtt={"stranger_picture": True})
    assert not re.search("hunter|s3cr3t", str(shown))
    assert shown["rooms"][0]["camera"] == "rtsp://10.0.0.5:554"
    assert (shown["rooms"][0]["camera_sound"], shown["mqtt"]["has_password"]) == (True, True)
    stored = load_settings(kinfolk.home.settings_file)
    assert (stored.room().camera, stored.mqtt.password.get_secret_value()) == (CAMERA, "hunter4")


def test_a_cameras_own_sound_follows_it(kinfolk, ask):
    ask(room={"was": "hall", "camera": " rtsp://new/1 "})
    assert load_settings(kinfolk.home.settings_file).room().microphone == "rtsp://new/1"
    assert ask(room={"was": "hall", "camera_sound": False})["rooms"][0]["microphone"] is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mqtt": {"host": "elsewhere.test"}}, "password again"),
        ({"mqtt": {"port": 9}}, "password again"),
        ({"mqtt": {"password": {"file": "/etc/passwd"}}}, "valid string"),
        ({"mqtt": {"ca_file": "/etc/passwd"}}, "Extra inputs"),
        ({"room": {"name": "x", "camera": "/home/ada/private.mp4"}}, "whole address"),
        ({"room": {"name": "x", "camera": "/dev/../home/ada/private.mp4"}}, "whole address"),
        ({"room": {"name": "x", "microphone": "file:///home/ada/a.wav"}}, "whole address"),
        ({"room": {"was": "den", "name": "Hall"}}, "^Two rooms have the same name"),
        ({"room": {"name": " "}}, "^Name: A name cannot be empty"),
        (
            {
                "room": {"was": "den", "wyoming_port": 8547},
                "wyoming": {"recogniser": "tcp://h:1"},
                "page": {"network": True},
            },
            "page uses port 8547",
        ),
        ({"room": {"was": "den", "wyoming_port": 10301}}, "needs a recogniser"),
    ],
)
def test_a_bad_change_is_named_and_changes_nothing(kinfolk, ask, changes, cause):
    with pytest.raises(BadInputError, match=cause):
        ask(**changes)
    assert kinfolk.home.settings_file.read_text() == TYPED


def test_the_password_stays_with_its_broker_while_that_is_switched_off(ask):
    ask(mqtt={"host": ""})
    with pytest.raises(BadInputError, match="password again"):
        ask(mqtt={"host": "elsewhere.test"})


def test_removing_the_last_room_opens_no_default_camera(kinfolk, ask):
    kinfolk.home.settings_file.unlink()
    assert ask(remove_room="home")["rooms"] == []
    assert [room["name"] for room in ask(room={"name": "den"})["rooms"]] == ["den"]


def test_a_renamed_room_keeps_its_regions(kinfolk, ask):
    kinfolk("ignore", "--room", "hall", "--add", "0.1,0.1,0.2,0.2")
    ask(room={"was": "hall", "name": "porch"})
    assert [row["room"] for row in kinfolk.json("ignore")] == ["porch"]


def test_secrets_come_from_the_environment_or_a_file_and_stay_there(kinfolk, ask, monkeypatch):
    path = kinfolk.home.settings_file
    kinfolk.configure(
        'rooms = [{ name = "hall", camera = { env = "HALL" } }]\n'
        'mqtt = { host = "h", username = "u", password = { file = "broker" } }\n'
    )
    with pytest.raises(BadInputError, match=r"rooms\.camera names the variable HALL"):
        load_settings(path)
    monkeypatch.setenv("HALL", CAMERA)
    with pytest.raises(BadInputError, match="broker cannot be read"):
        load_settings(path)
    path.with_name("broker").write_bytes(b"\xef\xbb\xbf hunter4\r\n")
    ask(room={"was": "hall", "camera_sound": True}, mqtt={"host": "i", "password": " hunter4"})
    stored = load_settings(path)
    assert stored.room().microphone == CAMERA
    assert stored.mqtt.password.get_secret_value() == " hunter4"
    assert "hunter" not in path.read_text()


def test_a_room_under_a_line_that_says_there_are_none_is_explained(kinfolk):
    kinfolk.configure('rooms = []\n\n[[rooms]]\nname = "hall"\n')
    assert "Remove the line rooms = []" in kinfolk("people", status=1).err
