"""Network cameras as they are sold, at URLs as people write them."""

import os
import socket
import subprocess
import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import av
import cv2
import pytest

from kinfolk.sensing.events import SensorState
from kinfolk.sources.live import connection, repeats
from kinfolk.words import Modality
from tests.support.mjpeg import Mjpeg, noisy_picture
from tests.support.rtsp import BALL, Rtsp
from tests.support.sensors import Watched, capturing_children
from tests.support.servers import free_port
from tests.support.tls import Tls
from tests.support.web_camera import WebCamera

FACE = Modality.FACE
WORKING, UNAVAILABLE = SensorState.WORKING, SensorState.UNAVAILABLE


def first_outcome(room):
    room.until(lambda: len(room.changes(FACE)) > 1)
    return room.changes(FACE)[1]


def assert_works(url):
    with Watched(url) as room:
        assert (outcome := first_outcome(room)).state is WORKING, outcome.detail
        frames = room.more_frames(4)
    assert [change.state for change in room.changes(FACE)[1:]] == [WORKING]
    return frames


def encoded(path, *options, seconds=2):
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", f"testsrc=d={seconds}:s=160x120"]
    subprocess.run([*command, "-c:v", "libx264", "-bf", "0", *options, path], check=True)
    return path


def snapshot(request, kind=".jpg", sized=True):
    photo = cv2.imencode(kind, noisy_picture())[1].tobytes()
    request.reply(photo, headers=[("Content-Length", len(photo))] * sized)


def test_pictures_cross_in_memory_on_a_python_without_memfd_create(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with Mjpeg() as camera, Watched(camera.url) as room:
        assert first_outcome(room).state is WORKING
        ((child, command),) = capturing_children().items()
        shared = Path(f"/proc/{child}/fd", command.split("\0")[-2]).readlink()
    assert str(shared).startswith("/memfd:")


def test_a_stream_whose_title_is_not_utf_8_is_read(tmp_path):
    video = encoded(tmp_path / "a.mkv", "-metadata", "title=Küche".encode("latin-1")).read_bytes()
    assert b"K\xfcche" in video
    with WebCamera(lambda request: request.reply(video)) as camera:
        assert_works(camera.url)


@pytest.mark.parametrize("scheme", ["rtsps", "rtspx"])
def test_an_rtsp_camera_may_sign_its_own_certificate(scheme, tmp_path):
    with Rtsp(BALL) as camera, Tls(camera.url, tmp_path) as tls:
        assert_works(tls.url.replace("rtsps", scheme))


def test_an_https_camera_may_sign_its_own_certificate(tmp_path):
    with Mjpeg() as camera, Tls(camera.url, tmp_path) as tls:
        assert_works(tls.url)


def test_an_encrypted_stream_does_not_go_through_the_shells_proxy(tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with Rtsp(BALL) as camera, Tls(camera.url, tmp_path) as tls:
        assert_works(tls.url)


def test_a_scheme_may_be_in_capitals():
    with Rtsp(BALL) as camera:
        assert_works(camera.url.replace("rtsp", "RTSP"))


@pytest.mark.parametrize("password", ["1234#5", "p@ss/w#r?d"])
def test_a_password_need_not_be_escaped(password):
    with Rtsp(BALL, password) as camera:
        assert_works(unquote(camera.url))


def test_a_password_in_the_query_may_hold_a_hash():
    def answer(request):
        return snapshot(request) if unquote(request.path) == path else request.reply(status=403)

    path = "/snap?user=a@example.org&password=a#b&channel=0"
    with WebCamera(answer, path) as camera:
        assert_works(camera.url)


@pytest.mark.parametrize(
    ("path", "kind", "sized"),
    [("/snap.jpg", ".jpg", True), ("/snap.jpg", ".jpg", False), ("/snap.cgi", ".png", True)],
)
def test_a_snapshot_url_is_asked_again_and_again(path, kind, sized, tmp_path):
    with (
        WebCamera(lambda request: snapshot(request, kind, sized), path) as camera,
        Tls(camera.url, tmp_path) as tls,
    ):
        frames = assert_works(tls.url)
    assert len({frame.pixels.grey().tobytes() for frame in frames}) == len(frames)
    assert frames[-1].at_s - frames[0].at_s > 0.1


@pytest.mark.parametrize(
    ("algorithm", "cure"),
    [("SHA-256", "algorithm to MD5"), ("MD5", "Check the user and password")],
)
def test_a_digest_that_cannot_be_answered_is_told_from_a_wrong_password(algorithm, cure):
    challenge = f'WWW-Authenticate: Digest realm="cam", nonce="1", algorithm="{algorithm}"\r\n'

    def refuse(listener):
        with suppress(OSError):
            while client := listener.accept()[0]:
                with suppress(ConnectionError), client, client.makefile() as lines:
                    for line in lines:
                        if line.startswith("CSeq"):
                            head = f"RTSP/1.0 401 Unauthorized\r\n{line.strip()}\r\n"
                            client.sendall(f"{head}{challenge}\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=[listener], daemon=True).start()
        with Watched(f"rtsp://admin:pw@127.0.0.1:{listener.getsockname()[1]}/main") as room:
            assert cure in first_outcome(room).detail
        listener.shutdown(socket.SHUT_RDWR)


def test_a_rare_key_frame_is_named_as_the_cause_and_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "OPEN_S", 1.0)
    video = encoded(tmp_path / "a.ts", "-g", "100", seconds=8)
    with av.open(str(video)) as file:
        starts = [packet.pos for packet in file.demux() if packet.size]
    stream, told, clients = video.read_bytes(), threading.Event(), []

    def join_between_key_frames(request):
        clients.append(request)
        request.reply(stream[: starts[0]] + stream[starts[1] : starts[50]])
        for start, end in pairwise(starts[50:]):
            request.wfile.write(stream[start:end])
            time.sleep(0.01 if told.is_set() else 0.5)

    with WebCamera(join_between_key_frames) as camera, Watched(camera.url) as room:
        room.until(lambda: "key frame" in room.changes(FACE)[-1].detail if room.events else 0, 20)
        told.set()
        room.until(lambda: WORKING in [change.state for change in room.changes(FACE)])
    assert len(clients) == 1


def test_a_frozen_picture_with_a_clock_makes_the_camera_unavailable(monkeypatch):
    monkeypatch.setattr(repeats, "DEAD_AFTER_S", 2.0)
    last = noisy_picture()

    def ticking():
        return cv2.putText(last.copy(), time.strftime("%T"), (8, 20), 0, 0.5, (255, 255, 255))

    with Mjpeg(ticking) as camera, Watched(camera.url) as room:
        room.until(lambda: any("same picture" in c.detail for c in room.changes(FACE)), 20)
        camera.picture = noisy_picture
        room.until_state(FACE, WORKING)


def test_a_url_with_no_scheme_is_told_so_without_its_secret():
    with Watched("nvr.local/s3cr3t") as room:
        detail = first_outcome(room).detail
    assert ("s3cr3t" in detail, "begin it with rtsp://" in detail) == (False, True)


def test_a_failed_snapshot_is_skipped_but_a_refused_login_is_not():
    answers = iter([200, 503, 200, 404, 200, None, 200, 0, 200])

    def answer(request):
        status = next(answers, 403)
        if status == 200:
            snapshot(request)
        elif status is not None:
            request.reply(b"<html>Busy</html>", status or 200)

    with WebCamera(answer) as camera, Watched(camera.url) as room:
        assert "login was refused" in room.until_state(FACE, UNAVAILABLE).detail
    assert [change.state for change in room.changes(FACE)[1:]] == [WORKING, UNAVAILABLE]


def test_snapshots_that_keep_failing_are_an_outage(monkeypatch):
    monkeypatch.setattr(connection, "STALL_S", 1.0)
    answers = iter([snapshot])

    def answer(request):
        next(answers, lambda request: request.reply(status=503))(request)

    with WebCamera(answer) as camera, Watched(camera.url) as room:
        assert "No pictures are coming" in room.until_state(FACE, UNAVAILABLE).detail
