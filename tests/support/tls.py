"""Puts a camera behind TLS with a certificate that it signed itself: `with Tls(...) as tls`."""

import select
import socket
import socketserver
import ssl
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

from tests.support.servers import Background

_SELF_SIGNED = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=cam"


class Tls(Background, socketserver.ThreadingTCPServer):
    """`url` is the camera's own, with an `s` after its scheme and another port."""

    daemon_threads = True

    def __init__(self, plain_url, folder):
        super().__init__(("127.0.0.1", 0), None)
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        command = [*_SELF_SIGNED.split(), "-keyout", key, "-out", certificate]
        subprocess.run(command, check=True, capture_output=True)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(certificate, key)
        self._port = urlsplit(plain_url).port
        moved = plain_url.replace(f":{self._port}/", f":{self.server_address[1]}/")
        self.url = moved.replace("://", "s://")

    def finish_request(self, request, _):
        with (
            suppress(OSError),
            self._context.wrap_socket(request, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self._port)) as camera,
        ):
            while True:
                for end in select.select([client, camera], [], [])[0]:
                    if not (sent := end.recv(65_536)):
                        client.unwrap()
                        return
                    (camera if end is client else client).sendall(sent)
