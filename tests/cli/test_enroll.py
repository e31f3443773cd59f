import os
import shutil
import termios
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest import mock

import cv2
import pexpect
import pytest

from kinfolk.app.client import Client
from kinfolk.errors import DeniedError, RefusedError
from kinfolk.files import find_files
from kinfolk.frontends.operation import Right, find_operation
from kinfolk.settings import Settings
from tests.support import samples
from tests.support.command import COMMAND
from tests.support.pulse import Pulse
from tests.support.scenes import Scene, empty_room, read_scene, real_talker
from tests.support.servers import wait_for


def counts(kinfolk):
    return {row["person"]: (row["faces"], row["voices"]) for row in kinfolk.json("people")}


def prepare_for_ctrl_c():
    # By default Ctrl-C drops the output that is not read yet, which may cut a character in two.
    *before, local_modes, in_speed, out_speed, keys = termios.tcgetattr(0)
    modes = [*before, local_modes | termios.NOFLSH, in_speed, out_speed, keys]
    termios.tcsetattr(0, termios.TCSANOW, modes)


@contextmanager
def terminal(kinfolk, *words, **environment):
    env = os.environ | kinfolk.env | {"TERM": "xterm-256color"} | environment
    words = [*COMMAND[1:], *map(str, words)]
    child = pexpect.spawn(
        COMMAND[0],
        words,
        env=env,
        dimensions=(24, 80),
        encoding="utf-8",
        preexec_fn=prepare_for_ctrl_c,
    )
    child.timeout = 120
    with child:
        yield child


def exit_status(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_one_photo_is_enough_and_comes_with_a_hint(kinfolk):
    result = kinfolk("enroll", "Ada", samples.photo("Ada"))
    assert "4 more photos" in result.out
    assert kinfolk.json("identify", samples.photo("Ada", 1))[0]["person"] == "Ada"


def test_three_seconds_of_speech_are_enough(kinfolk, data, tmp_path):
    first, second = sorted(data.glob("librispeech/members/2033/*"))[:2]
    short = read_scene(first).lasting(3).write(tmp_path / "short.wav")
    assert kinfolk.json("enroll", "Ada", short)[0]["voices"] == 1
    assert kinfolk.json("identify", second)[0]["person"] == "Ada"


@pytest.mark.parametrize("with_daemon", [False, True])
def test_bad_files_are_named_and_the_rest_is_used(kinfolk, tmp_path, with_daemon):
    folder = tmp_path / "photos"
    folder.mkdir()
    shutil.copy(samples.photo("Ada"), folder / "good.JPG")
    cv2.imwrite(str(folder / "wall.png"), empty_room(1).frames[0])
    for name in "broken.jpg", ".DS_Store", "Thumbs.db":
        (folder / name).write_bytes(b"not a picture")
    with kinfolk.daemon() if with_daemon else nullcontext():
        *problems, added = kinfolk.json("enroll", "Ada", folder, tmp_path / "gone.wav", status=1)
        assert counts(kinfolk) == {"Ada": (1, 0)}
    assert {p["file"].rpartition("/")[2] for p in problems} == {
        "broken.jpg",
        "wall.png",
        "gone.wav",
    }
    assert all(problem["file"] in problem["error"] for problem in problems)
    assert added["faces"] == 1


def test_nothing_usable_enrolls_nobody(kinfolk, tmp_path):
    silence = Scene().lasting(4).write(tmp_path / "silence.wav")
    assert "No speech was found" in kinfolk("enroll", "Ada", silence, status=1).err
    assert counts(kinfolk) == {}


def test_a_second_name_is_refused_except_for_a_twin(kinfolk):
    kinfolk("enroll", "Ada", samples.photo("Ada"))
    assert "as Ada" in kinfolk("enroll", "Eva", samples.photo("Ada", 1), status=1).err
    assert counts(kinfolk) == {"Ada": (1, 0)}
    kinfolk("enroll", "Eva", samples.photo("Ada", 1), "--twin")
    assert counts(kinfolk) == {"Ada": (1, 0), "Eva": (1, 0)}


def test_another_spelling_adds_to_the_same_person_and_a_file_counts_once(kinfolk):
    kinfolk("enroll", "Zoë", samples.photo("Ada"), samples.recording("Ada"))
    voices = counts(kinfolk)["Zoë"][1]
    kinfolk(
        "enroll", "ZOE\u0308", *(samples.photo("Ada", i) for i in (0, 1)), samples.recording("Ada")
    )
    assert counts(kinfolk) == {"Zoë": (2, voices)}


def test_files_and_sensors_together_are_a_wrong_call(kinfolk):
    kinfolk("enroll", "Ada", samples.photo("Ada"), "--camera", "none", status=2)


def test_a_forgotten_name_does_not_enroll_a_file_as_a_person(kinfolk):
    result = kinfolk("enroll", samples.photo("Ada"), samples.photo("Ada", 1), status=2)
    assert "name comes first" in result.err


def test_a_room_with_no_sensors_points_to_files_and_the_demo(kinfolk):
    result = kinfolk("enroll", "Ada", "--camera", "none", "--microphone", "none", status=1)
    assert "scripts/test demo" in result.err


def test_only_the_owner_may_name_a_sensor():
    home = SimpleNamespace(household=SimpleNamespace(settings=Settings()))
    arguments = {"name": "Ada", "camera": str(samples.photo("Ada"))}
    with pytest.raises(DeniedError, match="may name a sensor"):
        next(find_operation("enrolling.guide").run(home, Right.MANAGE, arguments))


def test_a_sitting_works_through_pipes(kinfolk):
    video = samples.video("Ada")
    words = "enroll", "Ada", "--camera", video, "--microphone", video, "--json"
    result = kinfolk(*words)
    assert result.lines[0]["faces"]
    assert result.lines[0]["voices"]
    assert "Read this aloud" in result.err
    assert "\x1b" not in result.err


@pytest.fixture
def talker(data, tmp_path):
    """A video for the camera, and its sound."""
    scene = real_talker(data)
    return Scene(scene.frames).write(tmp_path / "camera.mkv"), Scene(audio=scene.audio).write(
        tmp_path / "sound.wav"
    )


@pytest.mark.parametrize("with_daemon", [pytest.param(False, marks=pytest.mark.slow), True])
def test_a_real_person_is_guided_and_recognised_back(kinfolk, talker, with_daemon):
    camera, sound = talker
    sensors = "--camera", camera, "--microphone", "default"
    with Pulse() as pulse:
        kinfolk.env |= pulse.env
        with (
            kinfolk.daemon(*sensors) if with_daemon else nullcontext(),
            terminal(kinfolk, "enroll", "[b]Zoë", *(() if with_daemon else sensors)) as child,
        ):
            child.expect("camera and the microphone stay")
            child.expect("Read this aloud")
            pulse.play(sound)
            for shown in "▀", "Level", "25 of 25 s|2[6-9] of 25 s", "Turn your head":
                child.expect(shown)
            child.expect_exact("Hello, [b]Zoë! Recognised by face and by voice.")
            assert exit_status(child) == 0
            if with_daemon:  # It has its sensors back, and knows her.
                wait_for(
                    lambda: [r for r in kinfolk.json("who") if r["person"] == "[b]Zoë"], "her", 60
                )
    faces, voices = counts(kinfolk)["[b]Zoë"]
    assert (faces, voices >= 7) == (5, True)


def test_q_stops_early_on_a_dumb_terminal_and_keeps_what_there_is(kinfolk):
    sensors = "--camera", "none", "--microphone", samples.enrollment("Ada") / "voice.wav"
    with terminal(kinfolk, "enroll", "Ada", *sensors, TERM="dumb") as child:
        child.expect(r"Speech: ([2-9]|1\d) of 25 s")
        assert "\x1b" not in child.before
        child.send("q")
        child.expect("s more of speech")
        assert exit_status(child) == 0
    assert counts(kinfolk)["Ada"][1] >= 1


@pytest.mark.parametrize("with_daemon", [pytest.param(False, marks=pytest.mark.slow), True])
def test_ctrl_c_leaves_nothing(kinfolk, tmp_path, with_daemon):
    sensors = "--camera", samples.photo("Ada"), "--microphone", "none"
    with kinfolk.daemon() if with_daemon else nullcontext():
        with terminal(kinfolk, "enroll", "Ada", *sensors) as child:
            child.expect("✓straight")
            if with_daemon:
                assert "being enrolled" in kinfolk("enroll", "Ben", *sensors, status=1).err
            child.sendintr()
            child.expect("Nothing was stored")
            assert exit_status(child) == 130
        gone = "--camera", tmp_path / "gone.mp4", "--microphone", "none"
        wait_for(
            lambda: "not available" in kinfolk("enroll", "Ben", *gone, status=1).err, "the room", 30
        )
        assert counts(kinfolk) == {}


@pytest.mark.parametrize(
    ("name", "said"), [("Cleo", "enrolled already, as Clio"), ("Ada", "forgotten in the meantime")]
)
def test_an_enrollment_is_checked_against_what_happened_while_it_ran(enrolled, name, said):
    def files():
        yield from find_files([str(samples.photo(name))])
        client.call("enrolling.enroll", find_files([str(samples.photo("Cleo", 1))]), name="Clio")
        client.call("people.forget", name="Ada")

    with mock.patch.dict(os.environ, enrolled.env):
        client = Client()
        with pytest.raises(RefusedError, match=said):
            client.call("enrolling.enroll", files(), name=name)
    assert counts(enrolled).keys() == {"Ben", "Clio"}
