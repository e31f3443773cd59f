"""An MJPEG camera on loopback: `with Mjpeg() as camera`, then `camera.url`."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from tests.support.servers import free_port


def noisy_picture():
    return np.random.default_rng().integers(100, 140, (240, 320, 3), np.uint8)


class Mjpeg:
    """Shows what `picture()` returns, which can be replaced at any time. None is a stall."""

    def __init__(self, picture=noisy_picture, interval_s=0.04):
        self.picture, self.interval_s = picture, interval_s
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}/video"
        self._server = None

    def start(self):
        camera = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if self.path != "/video":
                    return self.send_error(404)
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with suppress(ConnectionError):
                    while camera._server is self.server:
                        if (picture := camera.picture()) is not None:
                            self.wfile.write(_part(picture))
                        time.sleep(camera.interval_s)
                return None

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def kill(self):
        server, self._server = self._server, None
        if server:
            server.shutdown()
            server.server_close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


def _part(picture):
    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
    return head.encode() + jpeg + b"\r\n"
