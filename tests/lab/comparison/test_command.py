import json
import shutil

import pytest

from kinfolk.lab.comparison import corpora
from kinfolk.lab.comparison.results import CorpusResult


def test_real_faces_are_compared_and_voice_methods_skipped(kinfolk, data, tmp_path):
    for person in sorted((data / "lfw" / "members").iterdir())[:6]:
        (tmp_path / "faces" / person.name).mkdir(parents=True)
        for photo in sorted(person.iterdir())[:6]:
            shutil.copy(photo, tmp_path / "faces" / person.name)
    (tmp_path / "faces" / "p000" / "00.jpg").write_bytes(b"not a photo")

    methods = "kinfolk-face,eigenfaces,mfcc-gmm"
    out = kinfolk(
        "lab", "compare", tmp_path / "faces", "--output", tmp_path, "--methods", methods
    ).out

    (corpus,) = json.loads((tmp_path / "comparison.json").read_text())["corpora"]
    ours, eigenfaces, gmm = corpus["methods"]
    assert ours["conditions"]["clean"]["recognised_at_1_percent"] == 1
    assert eigenfaces["conditions"]["degraded"]["member_trials"] == 3 * 2
    assert gmm["skipped"] == "This corpus has no voices to measure."
    assert corpus["unusable_readings"] == 1
    assert len(corpus["maps"]["Kinfolk's faces"]) == 3 * 6
    assert "eigenfaces" in out
    assert "eigenfaces" in (tmp_path / "report.html").read_text()


def test_files_drawn_at_random_enroll_and_the_rest_are_tried(kinfolk, data, tmp_path):
    for person in sorted((data / "lfw" / "members").iterdir())[:6]:
        shutil.copytree(person, tmp_path / "faces" / person.name)
    words = "lab", "compare", tmp_path / "faces", "--output", tmp_path, "--methods", "eigenfaces"
    assert "with 6 clean trials of members" in kinfolk(*words, "--enroll-at-random", 9).out
    assert "with 11 usable files" in kinfolk(*words, "--enroll-at-random", 10, status=1).out


def test_an_interrupted_run_reports_what_it_has_measured(kinfolk, tmp_path, monkeypatch):
    def interrupted(*_):
        yield CorpusResult("half done")
        raise KeyboardInterrupt

    monkeypatch.setattr(corpora, "compare", interrupted)
    kinfolk("lab", "compare", tmp_path, "--output", tmp_path, status=130)
    assert "half done" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("folder", "methods", "message"),
    [("absent", "kinfolk", "is not a folder"), (".", "hmm", "no method 'hmm'")],
)
def test_a_wrong_call_writes_nothing(kinfolk, tmp_path, folder, methods, message):
    words = "lab", "compare", tmp_path / folder, "--output", tmp_path / "out", "--methods", methods
    assert message in kinfolk(*words, status=1).err
    assert not (tmp_path / "out").exists()


def test_a_corpus_with_too_few_people_fails_with_the_reason(kinfolk, tmp_path):
    (tmp_path / "few" / "ada").mkdir(parents=True)
    (tmp_path / "few" / "ada" / "1.wav").touch()
    result = kinfolk("lab", "compare", tmp_path / "few", "--output", tmp_path, status=1)
    assert "needs 6 people" in result.out
