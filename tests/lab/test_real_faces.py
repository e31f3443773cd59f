import cv2

from tests.support import samples
from tests.support.scenes import Scene, read_scene


def test_a_talking_speaker_counts_and_a_strangers_portrait_does_not(kinfolk, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    talk = read_scene(samples.video("Ada")).after(0.5).lasting(2)
    talk.sized(320, 240).write(folder / "talk.mkv", 18)
    portrait = cv2.resize(read_scene(samples.video(samples.STRANGERS[0])).frames[0], (320, 240))
    Scene([portrait] * 30).write(folder / "wall.mkv", 18)
    [row] = kinfolk.json("lab", "real-faces", folder, "--rate", 10)
    assert (row["faces"], row["faces_soon"]) == (2, 1)
    assert (row["speakers"], row["speakers_soon"], row["speakers_lapsed"]) == (1, 1, 0)
    assert (row["with_speech"], row["with_speech_soon"]) == (1, 1)


def test_a_silent_speaker_counts_but_not_as_one_with_speech(kinfolk, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    scene = read_scene(samples.video("Ada")).lasting(1.2).sized(320, 240).silent()
    scene.write(folder / "quiet.mkv", 18)
    [row] = kinfolk.json("lab", "real-faces", folder, "--rate", 10)
    assert (row["speakers"], row["with_speech"]) == (1, 0)


def test_a_folder_with_no_video_of_a_face_is_refused(kinfolk, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    cv2.imwrite(str(folder / "ada.jpg"), samples.picture("Ada"))
    assert "shows a face" in kinfolk("lab", "real-faces", folder, status=1).err
