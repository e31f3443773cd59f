"""A camera's URL may hold a secret in any part but its host."""

import time

import pytest

from tests.support import samples
from tests.support.bus import Bus
from tests.support.clients import read
from tests.support.servers import free_port, wait_for
from tests.support.web_camera import WebCamera

SECRET = "fD6ouM72bWoF"


@pytest.mark.parametrize("start", ["rtsps://", "", "admin:pw@"])
def test_doctor_shows_no_more_of_a_url_than_its_host(kinfolk, start):
    address = f"127.0.0.1:{free_port()}"
    told = kinfolk(
        "doctor", "--camera", f"{start}{address}/{SECRET}", "--microphone=none", status=1
    )
    assert address in told.out
    assert SECRET not in str(told)


def test_a_secret_path_reaches_neither_the_log_nor_the_bus(kinfolk):
    photo = samples.photo("Ada").read_bytes()

    def stream(request):
        request.reply(headers=[("Content-Type", "multipart/x-mixed-replace; boundary=b")])
        while True:
            request.wfile.write(b"--b\r\nContent-Type: image/jpeg\r\n\r\n%s\r\n" % photo)
            time.sleep(0.1)

    with Bus() as bus, WebCamera(stream, f"/{SECRET}") as camera:
        kinfolk.env |= bus.env
        with kinfolk.daemon("--camera", camera.url, "--microphone", "none"):
            wait_for(lambda: read(bus, "Sensors")[0]["state"] == "working")
            shown = [str(read(bus, "Sensors")), kinfolk("doctor", status=None).out]
    for text in (*shown, kinfolk.log.read_text()):
        assert f"127.0.0.1:{camera.server_port}" in text
        assert SECRET not in text
