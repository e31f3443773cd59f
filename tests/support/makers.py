"""A stand-in for the servers of the models' makers. The fixture `maker` runs one."""

from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import numpy as np

from kinfolk.embeddings.downloads import YUNET


class Maker(BaseHTTPRequestHandler):
    """The first part of the path says how it behaves."""

    def do_GET(self):
        manner, model = self.path.split("/")[1], self.server.model
        self.server.asked.append(manner)
        if manner == "silent":
            self.server.over.wait()
            return
        if manner in self.server.manners:
            self.server.manners[manner](self, model)
            return
        self.send_response({"moved": 302, "gone": 404}.get(manner, 200))
        self.send_header("Location", "/good/elsewhere")
        if manner != "endless":
            self.send_header("Content-Length", len(model) * (manner != "moved"))
        self.end_headers()
        bodies = {"good": model, "wrong": model[::-1], "cut": model[:50_000]}
        self.wfile.write(bodies.get(manner, b""))
        while manner == "endless":
            self.wfile.write(model)

    def reply(self, status, body, length=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_): ...


def offered(maker, *manners, original=YUNET):
    addresses = (f"http://127.0.0.1:{maker.server_port}/{manner}/{{name}}" for manner in manners)
    return replace(original, addresses=tuple(addresses))


def works(network):
    return network(np.zeros((1, 3, 32, 32), np.float32))[0].shape == (1, 21, 1)
