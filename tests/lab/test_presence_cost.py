import shutil

from tests.support import samples

SCENE = """labelled_by = "me"
[[scenes]]
name = "talk"
size = [320, 240]
frames_per_s = 5
clips = [{ file = "ada.mkv", part = [0, 1], to_and_fro = true }]
"""


def test_both_pipelines_are_timed_once_they_have_warmed_up(kinfolk, tmp_path):
    shutil.copy(samples.video("Ada"), tmp_path / "ada.mkv")
    words = "lab", "bench-presence", tmp_path, (path := tmp_path / "cost.toml")
    path.write_text(SCENE + "seconds = 7")
    [row] = kinfolk.json(*words)
    assert min(row["faces_alone"], row["with_bodies"]) > 0
    path.write_text(SCENE + "seconds = 4")
    assert "more than 5 s" in kinfolk(*words, status=1).err
