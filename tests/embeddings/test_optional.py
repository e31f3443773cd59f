"""Doing without a network, and getting it later. The smallest real model stands in for one."""

import asyncio
import hashlib
import shutil
import subprocess
import threading
from dataclasses import replace

import pytest

from kinfolk.app.optional_networks import keep_trying
from kinfolk.embeddings import fetch
from kinfolk.embeddings.cache import ModelCache
from kinfolk.embeddings.downloads import FASTESTDET, LRASD, YUNET
from kinfolk.embeddings.optional import OptionalNetwork
from kinfolk.embeddings.registry import load_networks
from kinfolk.settings import Models
from tests.support import samples
from tests.support.command import CACHE
from tests.support.looping import playing
from tests.support.makers import offered, works
from tests.support.mjpeg import Mjpeg
from tests.support.servers import wait_for


@pytest.fixture
def optional(maker, tmp_path, networks):
    """Return a function that makes one, whose maker behaves in that manner."""
    maker.model = next((CACHE / "networks").glob("yunet.*.onnx")).read_bytes()

    def make(manner, folder=None):
        download = offered(maker, manner, original=replace(described(maker.model), converter=""))
        return OptionalNetwork(download, folder, tmp_path / "cache", "nothing is found")

    return make


def described(model):
    checksum = f"sha256:{hashlib.sha256(model).hexdigest()}"
    return replace(YUNET, size_bytes=len(model), checksum=checksum)


def test_it_says_once_what_it_lacks_and_is_used_as_soon_as_it_comes(maker, optional, caplog):
    def mending(request, model):
        request.reply(*((404, b"") if len(maker.asked) < 3 else (200, model)))

    maker.manners["mending"] = mending
    network = optional("mending")
    assert network.get() is None
    assert maker.asked == []
    asyncio.run(keep_trying(network, wait_s=0.01))
    assert len(maker.asked) == 3
    assert works(network.get())
    assert network.lack() is None
    [warning] = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert "so nothing is found" in warning
    assert works(optional("gone").get())


def test_nobody_waits_for_a_download_that_hangs(maker, optional, models, tmp_path):
    network = optional("silent")
    download = threading.Thread(target=network.obtain)
    download.start()
    wait_for(lambda: maker.asked, "the request")
    assert network.get() is None
    assert works(ModelCache(models, tmp_path / "cache").defer([YUNET])[0])
    assert download.is_alive()
    maker.over.set()
    download.join()


@pytest.mark.parametrize("manner", ["wrong", "cut"])
def test_a_bad_download_is_not_kept(optional, tmp_path, manner):
    assert not optional(manner).obtain()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_with_a_folder_nothing_is_downloaded_and_once_is_enough(maker, optional, tmp_path):
    (folder := tmp_path / "my models").mkdir()
    (folder / YUNET.name).write_text("damaged")
    network = optional("good", folder)
    assert not network.obtain()
    assert network.get() is None
    assert f"put it in {folder}" in network.lack()
    (folder / YUNET.name).write_bytes(maker.model)
    assert network.obtain()
    assert works(network.get())
    assert works(optional("good").get())
    assert maker.asked == []


def test_the_person_detector_finds_a_person_and_none_in_a_blank_picture(networks, models):
    if not (models / FASTESTDET.name).exists():
        pytest.skip("the person detector's file comes with KINFOLK_DATA")
    [best, *_] = networks.person_detector.detect(picture := samples.picture("Ada"))
    assert best.box.width > picture.shape[1] / 4
    assert networks.person_detector.detect(0 * picture + 128) == []


@pytest.mark.slow
def test_the_daemon_starts_from_a_folder_of_four_and_takes_up_the_fifth(kinfolk, tmp_path, data):
    lacking = shutil.ignore_patterns(FASTESTDET.name)
    folder = shutil.copytree(CACHE / "models", tmp_path / "four", ignore=lacking)
    kinfolk.home.cache_folder.unlink()
    kinfolk.env["KINFOLK_MODELS"] = str(folder)
    kinfolk.configure('[[rooms]]\nname = "hall"\n[dbus]\nbus = "none"')

    def notes():
        findings = kinfolk.json("doctor", status=None)
        return [f["result"] for f in findings if FASTESTDET.name in f["detail"]]

    assert notes() == ["note"]
    for words in ("identify", samples.video("Ada")), ("enroll", "Ada", samples.video("Ada")):
        with kinfolk.spawn(*words, stderr=subprocess.PIPE) as command:
            assert FASTESTDET.name not in command.stderr.read()
        assert command.returncode == 0
    with Mjpeg(playing("Ada")) as camera, kinfolk.daemon("--camera", camera.url):
        wait_for(lambda: kinfolk.json("who"), "Ada")
        assert notes() == ["note"]
        shutil.copy(data / "models" / FASTESTDET.name, folder)
        wait_for(lambda: "is there now" in kinfolk.log.read_text(), "the file to be taken up", 90)
        assert notes() == []
    assert kinfolk.log.read_text().count("is missing or damaged") == 1


@pytest.mark.slow
def test_the_first_download_brings_the_optional_models_and_no_later_start_asks(
    data, models, tmp_path, monkeypatch
):
    asked = []

    def from_the_makers(download, drafts):
        asked.append(download.name)
        shutil.copy(models / download.name, drafts)

    monkeypatch.setattr(fetch, "fetch_quietly", from_the_makers)
    monkeypatch.setattr(
        fetch, "fetch_all", lambda all, to: [*filter(None, (from_the_makers(d, to) for d in all))]
    )
    assert [network.lack() for network in load_networks(Models(), tmp_path).optional] == [
        None,
        None,
    ]
    (tmp_path / "models" / LRASD.name).unlink()
    assert load_networks(Models(), tmp_path).optional[1].lack()
    assert len(asked) == 6
