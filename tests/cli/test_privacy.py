import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np

from kinfolk.lab.bench.usage import family
from tests.support import samples
from tests.support.command import COMMAND
from tests.support.pulse import Pulse
from tests.support.scenes import joined, read_scene
from tests.support.servers import wait_for


def state(kinfolk):
    (sensor,) = kinfolk.call("presence.status")["sensors"]
    return sensor["state"]


def recorders(pulse):
    listing = ["pactl", "list", "short", "source-outputs"]
    return subprocess.check_output(listing, env=os.environ | pulse.env).count(b"\n")


def test_a_pause_closes_the_microphone_and_survives_a_restart(kinfolk):
    with Pulse() as pulse:
        kinfolk.env |= pulse.env
        with kinfolk.daemon("--camera", "none") as daemon:
            wait_for(lambda: recorders(pulse) == 1)
            kinfolk("pause")
            assert family(daemon.pid) == [daemon.pid]
            wait_for(lambda: recorders(pulse) == 0)
            daemon.kill()
        with kinfolk.daemon("--camera", "none") as daemon:
            assert (state(kinfolk), family(daemon.pid)) == ("paused", [daemon.pid])
            assert "Paused until" in kinfolk("who").out
            kinfolk("pause", "--for", "1s")
            wait_for(lambda: state(kinfolk) == "working", "the pause to run out")

            children = f"cat /proc/{daemon.pid}/task/*/children | grep -q . && exit 9; exit 7"
            kinfolk("pause", "--", "sh", "-c", children, status=7)
            wait_for(lambda: state(kinfolk) == "working", "the loan to end")


def test_the_default_daemon_stays_off_the_network_and_keeps_a_visitor_off_the_disk(
    enrolled, tmp_path
):
    visit = joined(*[read_scene(samples.video("Eli"))] * 3)
    camera, trace = visit.write(tmp_path / "visit.mkv"), tmp_path / "trace"
    enrolled("identify", samples.photo("Ada"))
    before = stored(enrolled), enrolled.home.classifiers_file.read_bytes()
    calls = "socket,open,openat,creat,mkdir,mkdirat,rename,renameat,renameat2,link,linkat"
    strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-z", "-e", f"trace={calls}", "-o", trace]
    with Pulse() as pulse:
        enrolled.env |= pulse.env | {"PYTHONDONTWRITEBYTECODE": "1"}
        enrolled.command = [*strace, "-D", *COMMAND]
        with enrolled.daemon("--camera", camera):
            wait_for(lambda: recorders(pulse))
            pulse.play(samples.recording("Eli"))
            assert wait_for(lambda: enrolled.call("presence.spoke"))["person"] is None
            assert wait_for(lambda: enrolled.json("who"))[0]["person"] is None
    lines = trace.read_text().splitlines()
    assert {kind for line in lines for kind in re.findall(r"socket\((\w+)", line)} == {"AF_UNIX"}
    writing = (
        line for line in lines if re.search(r"O_WRONLY|O_RDWR|O_CREAT|mkdir|rename|link\w*\(", line)
    )
    written = {Path(path) for line in writing for path in re.findall(r'"([^"]+)"', line)}
    assert enrolled.home.store_file in written
    own = (enrolled.home.data_folder, enrolled.home.cache_folder.resolve(), Path("/dev"))
    written.discard(pulse.alsa_config.with_name("cookie"))  # The sound library keeps this itself.
    assert [path for path in written if not any(map(path.is_relative_to, own))] == []
    assert (stored(enrolled), enrolled.home.classifiers_file.read_bytes()) == before


def stored(kinfolk):
    """Every file's name, and every row of the store that holds bytes."""
    with closing(sqlite3.connect(kinfolk.home.store_file)) as db:
        rows = [line for line in db.iterdump() if "X'" in line]
    return {path.name for path in kinfolk.home.data_folder.iterdir()} - {"lock"}, rows


def test_forgetting_through_the_daemon_leaves_no_byte(kinfolk, tmp_path):
    folder = shutil.copytree(samples.enrollment("Ada"), tmp_path / "Wilhelmina")
    with kinfolk.daemon():
        kinfolk("enroll", "Wilhelmina", folder)
        kinfolk("enroll", "Ben", samples.photo("Ben"))
        ids = [sample["id"] for sample in kinfolk.json("samples", "Wilhelmina")]
        traces = [b"ilhelmina", *(kinfolk.call("people.media", id=id)[5000:5024] for id in ids)]
        copy = kinfolk.call("gallery.copy")
        vectors = (r["embeddings"][0] for r in copy["references"] if r["sample_id"] in ids)
        traces += [np.array(vector[:6], "<f4").tobytes() for vector in vectors]
        kinfolk("reject", ids[0])

        def found():
            files = [kinfolk.log, *filter(Path.is_file, kinfolk.home.data_folder.iterdir())]
            on_disk = b"".join(map(Path.read_bytes, files))
            return [trace for trace in traces if trace in on_disk]

        assert len(found()) > 0.7 * len(traces)
        kinfolk("forget", "Wilhelmina", "--yes")
        assert found() == []
    for path in (kinfolk.home.store_file, kinfolk.home.lock_file):
        assert path.stat().st_mode & 0o077 == 0


def test_a_bystander_is_not_stored_with_a_member(kinfolk, data, tmp_path):
    photos = [data / f"lfw/members/p060/{number}.jpg" for number in (0, 1, 6)]
    assert max(len(line["faces"]) for line in kinfolk.json("identify", *photos)) > 1
    kinfolk("enroll", "Ada", *photos)
    kinfolk("samples", "--export", tmp_path / "stored")
    found = kinfolk.json("identify", tmp_path / "stored")
    assert [[face["person"] for face in line["faces"]] for line in found] == [["Ada"]] * 3
