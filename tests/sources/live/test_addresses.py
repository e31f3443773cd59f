from itertools import product

import pytest

from kinfolk.sources.live import addresses
from kinfolk.sources.live.addresses import SourceKind, describe, kind_of
from kinfolk.words import Modality


@pytest.mark.parametrize(
    ("source", "as_camera", "as_microphone"),
    [
        ("default", SourceKind.DEVICE, SourceKind.DEVICE),
        ("2", SourceKind.DEVICE, SourceKind.DEVICE),
        ("/dev/v4l/by-id/usb-Cam-video-index0", SourceKind.DEVICE, SourceKind.FILE),
        ("USB Audio: - (hw:2,0)", SourceKind.FILE, SourceKind.DEVICE),
        ("Speak 510 v1.2", SourceKind.FILE, SourceKind.DEVICE),
        ("missing.MP4", SourceKind.FILE, SourceKind.FILE),
        ("/dev/shm/talk.mkv", SourceKind.FILE, SourceKind.FILE),
        ("RTSP://camera/stream", SourceKind.STREAM, SourceKind.STREAM),
        ("tcp://satellite:10600", SourceKind.STREAM, SourceKind.WYOMING),
    ],
)
def test_a_source_is_known_by_how_it_is_written(source, as_camera, as_microphone):
    assert kind_of(source, Modality.FACE) is as_camera
    assert kind_of(source, Modality.VOICE) is as_microphone


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("/home/a@b/talk.mp4", "/home/a@b/talk.mp4"),
        ("hw:1,0", "hw:1,0"),
        ("rtsp://admin:p@ss/w#rd@camera:554/main", "rtsp://camera:554/main"),
        ("http://camera/video.cgi?user=admin&pwd=secret", "http://camera/video.cgi"),
        (
            "rtsp://camera/user=admin_password=secret_channel=1",
            "rtsp://camera/user=admin_password=…",
        ),
        ("admin:secret@camera/main", "camera/main"),
    ],
)
def test_what_tells_sources_apart_never_changes(source, shown):
    assert addresses.without_login(source) == shown


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("/home/a@b/talk.mp4", "/home/a@b/talk.mp4"),
        ("videos/12:30/talk.mp4", "videos/12:30/talk.mp4"),
        ("hw:1,0", "hw:1,0"),
        ("rtsps://192.168.1.1:7441/s3cr3t?enableSrtp", "rtsps://192.168.1.1:7441"),
        ("//server/videos/talk.mp4", "//server/videos/talk.mp4"),
        ("[old]/talk.mp4", "[old]/talk.mp4"),
        ("rtsp://admin:p@ss%2Fw#rd@camera:554/main", "rtsp://camera:554"),
        ("rtsp://admin:p@ss/w#rd@camera:554/main", "rtsp://…"),
        (" rtsp://admin:secret@camera/main", "rtsp://camera"),
        ("admin:se://cret@camera/main", "…"),
        ("http://[fd00::1]:8080/video.cgi?user=admin&pwd=secret", "http://[fd00::1]:8080"),
        ("admin:secret@camera/main", "camera"),
        ("192.168.1.1:7441/s3cr3t", "192.168.1.1:7441"),
        ("nvr.local/s3cr3t/snapshot.jpg", "nvr.local"),
        ("nvr/live?token=s3cr3t", "nvr"),
    ],
)
def test_of_a_url_only_the_scheme_host_and_port_are_shown(source, shown):
    assert describe(source) == shown


@pytest.mark.parametrize(
    "pattern",
    [
        "rtsp://admin:{}@camera/main",
        "rtsp:/admin:{}@camera/main",
        "admin:{}@camera/main",
        "//admin:{}@camera/main",
        "://admin:{}@camera/main",
        "ffmpeg:rtsp://admin:{}@camera/main",
        "http://camera/video?pwd={}",
        "http://camera?pwd={}",
        "http://admin:{0}@camera/video?token={0}",
        "rtsp://camera/user=admin&password={}",
        "rtsps://camera:7441/{}",
        "rtsps://admin:{0}@camera/{0}",
        "rtsps://camera:/{}",
        '"rtsps://camera:7441/{}"',
        "ffmpeg:rtsps://camera:7441/{}",
        "rtsps:/camera/{}",
        "rtmp:/camera/{}",
        "camera:7441/{}",
        " camera:7441/{}",
        "[fd00::1]:7441/{}",
        "nvr.local/{}",
        "nvr/{}",
        "nvr/live?token={}",
    ],
)
def test_no_part_of_any_password_is_shown(pattern):
    """Every way to put four of a URL's delimiters in a row, since chance misses the rare ones."""
    for pieces in product(["", *"Z@/:?#=&% \n"], repeat=4):
        source = pattern.format(f"Z{''.join(pieces)}Z")
        assert "Z" not in describe(source), source


def test_a_folder_that_is_named_like_a_host_is_still_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clips.old").mkdir()
    assert describe("clips.old/talk") == "clips.old/talk"
