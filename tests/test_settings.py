import pytest

from kinfolk.errors import BadInputError
from kinfolk.settings import Settings, load_settings, with_sensors

CLEAN = '[[rooms]]\nname = "Küche"\ncamera = "/dev/video2"\n[presence]\nleave_after_s = 5\n'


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
