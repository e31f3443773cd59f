"""Commands while a daemon runs that was started before an upgrade."""

import json
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer

import pytest

from kinfolk.home import socket_address
from tests.support.servers import Background


class FirstRelease(BaseHTTPRequestHandler):
    """It has no ping, and its status lacks what was added since."""

    def do_HEAD(self):
        self.send_error(404)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.asked.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        status = {"running": True, "paused": True, "paused_until": None, "sensors": []}
        self.wfile.write(json.dumps([] if self.path.endswith("who") else status).encode())

    def log_message(self, *_):
        pass


class Daemon(Background, ThreadingUnixStreamServer):
    pass


@pytest.fixture
def asked(kinfolk):
    with socket_address(kinfolk.home.socket) as address, Daemon(address, FirstRelease) as daemon:
        daemon.asked = []
        yield daemon.asked


@pytest.mark.parametrize("command", ["who", "doctor", "resume", "people"])
def test_a_command_asks_for_a_restart(kinfolk, asked, command):
    result = kinfolk(command, status=1)
    assert "older version is still running. Restart it." in result.out + result.err
    assert not asked


def test_a_pause_still_pauses(kinfolk, asked):
    assert "Paused until" in kinfolk("pause").out
    assert asked == ["/api/presence.pause"]
