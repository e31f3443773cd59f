"""Fetching, checking and converting, with the smallest real model and a server of our own."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from kinfolk.embeddings import fetch
from kinfolk.embeddings.cache import ModelCache
from kinfolk.embeddings.downloads import CAMPPLUS, SILERO, YUNET
from kinfolk.errors import UnavailableError
from tests.support.makers import offered, works
from tests.support.servers import free_port


@pytest.mark.parametrize("fault", ["gone", "wrong", "cut", "endless", "silent"])
def test_next_address_is_tried_and_its_redirect_followed(maker, tmp_path, fault, monkeypatch):
    if fault == "silent":
        monkeypatch.setattr(fetch, "ANSWER_WITHIN_S", 2)
    assert fetch.fetch_all([offered(maker, fault, "moved")], tmp_path) == {}
    assert YUNET.is_at(tmp_path / YUNET.name)
    assert maker.asked == [fault, "moved", "good"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("gone", "error 404"),
        ("wrong", "sent another file"),
        ("endless", "sent another file"),
        ("cut", "the connection broke"),
    ],
)
def test_failed_download_says_why_and_leaves_nothing(maker, tmp_path, fault, cause):
    with pytest.raises(UnavailableError, match=rf"{YUNET.name} \(127.0.0.1: {cause}\)"):
        ModelCache(None, tmp_path).defer([offered(maker, fault)])
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["lock"]


def test_with_no_hub_the_message_names_every_file_and_the_ways_out(maker, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "ANSWER_WITHIN_S", 0.5)
    refused = replace(SILERO, addresses=(f"http://127.0.0.1:{free_port()}/{{name}}",))
    with pytest.raises(UnavailableError) as failure:
        ModelCache(None, tmp_path).defer([offered(maker, "silent"), refused])
    for words in YUNET.name, SILERO.name, "no answer", "--models", "scripts/test demo":
        assert words in str(failure.value)


@pytest.mark.slow
def test_a_host_that_is_slow_to_begin_is_waited_for(maker, tmp_path):
    def slow(request, model):
        time.sleep(9)
        request.reply(200, model)

    maker.manners["slow"] = slow
    assert fetch.fetch_all([offered(maker, "slow")], tmp_path) == {}
    assert maker.asked == ["slow"]


@pytest.mark.parametrize("status", [206, 200])
def test_a_download_that_is_cut_again_and_again_goes_on_where_it_was(maker, tmp_path, status):
    def cutting(request, model):
        first = int(request.headers.get("Range", "bytes=0-")[6:-1])
        place = f"bytes {first}-{len(model) - 1}/{len(model)}"
        request.reply(status, model[first:][:20_000], len(model) - first, Content_Range=place)

    maker.manners["cutting"] = cutting
    assert fetch.fetch_all([offered(maker, "cutting")], tmp_path) == {}
    assert YUNET.is_at(tmp_path / YUNET.name)


@pytest.mark.parametrize("fault", ["cut", "busy", "hung up", "unmarked part"])
def test_the_only_address_is_asked_again_though_it_ignores_a_range(maker, tmp_path, fault):
    def unsteady(request, model):
        if len(maker.asked) > 1:
            first = int(request.headers.get("Range", "bytes=0-")[6:-1])
            request.reply(200, model[first * (fault == "unmarked part") :])
        elif fault == "busy":
            request.reply(503, b"Later.")
        elif fault != "hung up":
            request.reply(200, model[:50_000], len(model))

    maker.manners["unsteady"] = unsteady
    assert fetch.fetch_all([offered(maker, "unsteady")], tmp_path) == {}
    assert YUNET.is_at(tmp_path / YUNET.name)


def test_a_host_that_cannot_be_reached_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "PAUSES_S", (1000,), raising=False)
    nowhere = replace(YUNET, addresses=(f"http://127.0.0.1:{free_port()}/{{name}}",))
    assert fetch.fetch_all([nowhere], tmp_path) == {nowhere: "127.0.0.1: cannot be reached"}


def test_the_voice_model_has_more_than_one_host():
    assert len({url.split("/")[2] for url in CAMPPLUS.urls}) == 3


def test_processes_that_start_together_download_once(maker, tmp_path):
    original = offered(maker, "good")
    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(ModelCache(None, tmp_path).defer, [original]) for _ in range(3)]
    assert all(works(load.result()[0]) for load in loads)
    assert maker.asked == ["good"]


def test_damaged_download_and_conversion_are_both_repaired(maker, tmp_path):
    shelf, original = ModelCache(None, tmp_path), offered(maker, "good")
    shelf.convert([original])
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.onnx")}
    assert len(files) == 2
    for path, contents in files.items():
        path.write_bytes(contents[:9000] + b"rot" + contents[9003:])
    shelf.convert([original])
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.onnx")} == files


def test_a_deferred_network_that_has_rotted_or_gone_is_made_again_at_its_first_use(
    models, tmp_path
):
    files = ModelCache(models, tmp_path)
    first, second = files.defer([YUNET]) + files.defer([YUNET])
    (converted,) = tmp_path.rglob("*.onnx")
    contents = converted.read_bytes()
    converted.write_bytes(contents[:9000] + b"rot" + contents[9003:])
    assert works(first)
    assert converted.read_bytes() == contents
    converted.unlink()
    assert works(second)


def test_folder_is_only_read_and_is_needed_only_once(maker, models, tmp_path):
    (folder := tmp_path / "my models").mkdir()
    shutil.copy(models / YUNET.name, folder)
    original = offered(maker, "good")
    ModelCache(folder, tmp_path / "cache").defer([original])
    assert [path.name for path in folder.iterdir()] == [YUNET.name]
    assert works(ModelCache(None, tmp_path / "cache").defer([original])[0])
    assert maker.asked == []


def test_wrong_folder_is_reported_file_by_file_with_no_download(maker, tmp_path):
    (tmp_path / YUNET.name).write_text("version https://git-lfs.example/spec/v1")
    originals = [offered(maker, "good", original=original) for original in (YUNET, SILERO)]
    with pytest.raises(UnavailableError) as failure:
        ModelCache(tmp_path, tmp_path / "cache").defer(originals)
    assert f"{YUNET.name} (damaged" in str(failure.value)
    assert f"{SILERO.name} (missing)" in str(failure.value)
    assert maker.asked == []


def test_cache_that_cannot_be_written_is_named(models, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(UnavailableError, match=str(tmp_path / "cache")):
        ModelCache(models, tmp_path / "cache").defer([YUNET])


def test_conversion_leaves_no_library_of_its_own_and_no_telemetry(models, tmp_path):
    code = """
import sys, pathlib
from kinfolk.embeddings import downloads
from kinfolk.embeddings import cache
cache.ModelCache(pathlib.Path(sys.argv[1]), pathlib.Path.home() / "cache").defer([downloads.YUNET])
print(sorted({"onnx", "requests"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", code, models]
    assert subprocess.check_output(command, env={"HOME": str(tmp_path)}, text=True) == "[]\n"
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]
