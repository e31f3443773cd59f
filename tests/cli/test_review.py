import pytest
from PIL import Image

from tests.support import samples
from tests.support.reviewing import answering, running
from tests.support.scenes import joined, read_scene
from tests.support.servers import wait_for


@pytest.fixture
def kept(kinfolk, networks):
    with running(networks, kinfolk.home.store_file) as home:
        return home.call("review.keep", {"id": home.visitor("Eli", voice="Eli")})["id"]


def test_with_no_daemon_it_says_why_nobody_is_listed(kinfolk):
    assert "while the daemon is running" in kinfolk("review").out
    assert "`kinfolk review` lists" in kinfolk("dismiss", "abc", status=1).err


def test_someone_kept_can_be_looked_at_and_named_with_no_daemon(kinfolk, kept, tmp_path):
    assert kept in kinfolk("review", "--export", tmp_path / "look").out
    files = sorted((tmp_path / "look").iterdir())
    assert [file.suffix for file in files] == [".jpg", ".jpg", ".jpg", ".wav"]
    assert Image.open(files[0]).format == "JPEG"
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}

    said = kinfolk("name", kept, "Eli", "--only", 1, "--only", 4).out
    assert said == "Enrolled Eli, with 1 face and 1 voice clip.\n"
    assert kinfolk.json("review") == []


def test_a_part_is_kept_and_a_voice_alone_outlasts_a_restart(kinfolk, networks):
    with running(networks, kinfolk.home.store_file) as home, answering(home, kinfolk):
        id = home.visitor("Eli", voice="Eli")
        assert "numbered 1 to 4" in kinfolk("keep", id, "--only", 5, status=1).err
        kinfolk("keep", id, "--only", 4)
    with running(networks, kinfolk.home.store_file) as home:
        home.play(read_scene(samples.video("Finn")))
        (kept,) = (group for group in home.call("review.waiting") if group["id"] == id)
    assert (kept["id"], kept["kind"], len(kept["snippets"])) == (id, "voice", 1)


def test_a_backup_holds_those_kept(kinfolk, kept, tmp_path):
    before = kinfolk.json("review")
    kinfolk("backup", tmp_path / "backup")
    kinfolk("dismiss", kept)
    assert kinfolk.json("review") == []
    kinfolk("restore", tmp_path / "backup")
    assert kinfolk.json("review") == before


@pytest.mark.slow
def test_a_visitor_whom_the_daemon_sees_is_named_and_then_present(kinfolk, tmp_path):
    video = joined(*[read_scene(samples.video("Eli", 0, 15))] * 4).write(tmp_path / "visit.mkv")
    with kinfolk.daemon("--camera", video, "--microphone", video):
        (question,) = wait_for(lambda: kinfolk.json("review"), "a question")
        kinfolk("keep", question["id"])
        kinfolk("name", question["id"], "Eli")
        wait_for(lambda: "Eli" in [entry["person"] for entry in kinfolk.json("who")], "Eli")
        assert kinfolk.json("review") == []
