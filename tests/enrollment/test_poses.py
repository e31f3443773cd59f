import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinfolk.enrollment.needs import Needs, hint
from kinfolk.enrollment.poses import Pose, Poses
from kinfolk.values import Capture, Crop
from tests.support.vectors import CLIP, FACE, VOICE

# Millimetres to the picture's right, down, and away from the camera.
HEAD = np.array([(-32, 0, 0), (32, 0, 0), (0, 40, -28), (-25, 70, 0), (25, 70, 0)])
TURNS = {
    Pose.STRAIGHT: (0, 0),
    Pose.LEFT: (-25, 0),
    Pose.RIGHT: (25, 0),
    Pose.UP: (0, -15),
    Pose.DOWN: (0, 15),
}


def face(yaw=0, pitch=0, roll=0):
    points = Rotation.from_euler("yxz", (yaw, pitch, roll), degrees=True).apply(HEAD)
    return Capture(Crop(np.zeros((1, 1, 3), np.uint8), points[:, :2] + 100), np.ones(1), "")


def speech(seconds):
    return [Capture(CLIP, np.ones(1), "")] * round(seconds / CLIP.speech_s)


@pytest.mark.parametrize("pose", Pose)
@pytest.mark.parametrize(("camera_pitch", "roll"), [(0, 0), (12, 0), (-12, 20)])
def test_a_pose_is_told_wherever_the_camera_stands(pose, camera_pitch, roll):
    poses, (yaw, pitch) = Poses(), TURNS[pose]
    for _ in range(3):
        poses.see(face(0, camera_pitch, roll), posing=True)
    poses.see(turned := face(yaw, camera_pitch + pitch, roll), posing=True)
    assert poses.shown.keys() == {Pose.STRAIGHT, pose}
    assert (poses.shown[pose] is turned) == (pose is not Pose.STRAIGHT)


def test_a_later_sitting_asks_only_for_what_is_missing():
    own = [face(*TURNS[pose]) for pose in (Pose.STRAIGHT, Pose.LEFT, Pose.RIGHT)] + speech(9)
    assert Needs.of(own, [FACE, VOICE]) == Needs((Pose.UP, Pose.DOWN), 16)


def test_one_who_lacks_nothing_that_the_sensors_give_is_asked_for_everything():
    own = [face(*turn) for turn in TURNS.values()]
    assert Needs.of(own, [FACE, VOICE]) == Needs((), 25)
    assert Needs.of(own, [FACE]).poses == tuple(Pose)


def test_the_hint_says_what_to_add_until_there_is_enough():
    assert "4 more photos from different angles and about 25 s of speech" in hint("Ada", [face()])
    assert "add about 16 s more of speech" in hint("Ada", [face()] * 5 + speech(9))
    assert hint("Ada", [face()] * 5 + speech(24)) is None
