import pytest

from kinfolk.calibration import Calibration


def test_a_folder_without_the_corpora_is_refused(kinfolk, tmp_path):
    assert "lfw is not a folder" in kinfolk("lab", "hard-faces", tmp_path, status=1).err


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_hard_faces_are_fitted_and_learning_names_more_profiles(kinfolk, data, tmp_path):
    for corpus, count in ("lfw/members", 6), ("profiles", 8), ("families", 2):
        (tmp_path / corpus).mkdir(parents=True)
        for folder in sorted((data / corpus).iterdir())[:count]:
            (tmp_path / corpus / folder.name).symlink_to(folder)
    told = kinfolk("lab", "hard-faces", tmp_path, "--output", tmp_path / "fitted.json").out
    rows = (line.split("%")[0].split() for line in told.splitlines())
    right = {row[2]: float(row[3]) for row in rows if row[:1] == ["Profiles"]}
    assert right["labels"] > right["learning"] > right["enrolled"] > 0
    assert len(Calibration.read(tmp_path / "fitted.json").cover) == 128 + 1
