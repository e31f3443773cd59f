import json
import shutil

import pytest

from kinfolk.calibration import Calibration
from tests.support import samples

EVERYONE = samples.MEMBERS + samples.STRANGERS


def corpus(folder, names, make, takes):
    for name in names:
        (folder / name).mkdir(parents=True)
        for take in range(takes):
            shutil.copy(make(name, take), folder / name)
    return folder


def test_evaluate_writes_json_tables_and_plots_and_names_a_bad_file(kinfolk, tmp_path):
    data = corpus(tmp_path / "videos", EVERYONE[:2], samples.video, 3)
    (data / EVERYONE[0] / "0-torn.mp4").write_text("not a video")
    shutil.copy(samples.video(EVERYONE[0], 3), data / EVERYONE[0])
    output = tmp_path / "out"
    result = kinfolk("lab", "evaluate", data, "--output", output, "--households", 1, "--months", 1)
    assert "0-torn.mp4" in result.err
    assert "talking check is simulated" in (output / "evaluation.md").read_text()
    written = json.loads((output / "evaluation.json").read_text())
    assert all(course["rule"] in result.out for course in written["learning"])
    assert len(written["learning"]) == 5
    plots = {plot.stem for plot in output.glob("*.png")}
    assert plots == {"recognition", "confidence", "roc", "wrong-samples"}


def test_calibrate_gives_thresholds_that_the_settings_can_name(kinfolk, tmp_path):
    data, fitted = corpus(tmp_path / "photos", EVERYONE, samples.photo, 4), tmp_path / "face.json"
    assert "tried on the others" in kinfolk("lab", "calibrate", data, "--output", fitted).out
    assert Calibration.read(fitted).weights.similarity > 0
    kinfolk.configure(f"[models]\nface_calibration = {json.dumps(str(fitted))}")
    kinfolk("enroll", "Ada", samples.photo("Ada"))
    found = kinfolk.json("identify", samples.photo("Ada", 4), samples.photo("Eli", 4))
    assert [line["person"] for line in found] == ["Ada", None]


@pytest.mark.parametrize("command", ["evaluate", "calibrate"])
def test_a_corpus_of_one_person_is_refused(kinfolk, tmp_path, command):
    data = corpus(tmp_path / "photos", ["Ada"], samples.photo, 2)
    result = kinfolk("lab", command, data, "--output", tmp_path / "out", status=1)
    assert "people" in result.err


def test_evaluate_footage_says_what_a_corpus_lacks(kinfolk, tmp_path):
    data = corpus(tmp_path / "videos", EVERYONE[:2], samples.video, 1)
    assert "6 clips of one" in kinfolk("lab", "evaluate-footage", data, status=1).err


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_pipeline_learns_real_voices_across_a_room_and_nobody_else_s(kinfolk, data):
    corpus, options = data / "deepfaketimit", ("--change", "room", "--households", 2)
    [lived] = kinfolk.json("lab", "evaluate-footage", corpus, *options)
    before, after = (lived["figures"][rule] for rule in ("no learning", "Kinfolk"))
    assert after["right"] > before["right"]
    assert after["wrong"] == 0
    assert all(visits["utterances"] for visits in lived["occasions"].values())
    assert not any(visits["learned_wrongly"] for visits in lived["occasions"].values())
