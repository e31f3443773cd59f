"""A socket of the test's own where systemd's would be, read all the time as systemd reads it."""

import socket
import threading
from contextlib import contextmanager


@contextmanager
def notified(kinfolk, watchdog_s):
    """Give a list that grows by each line that a spawned daemon sends."""
    lines = []

    def read():
        while message := listener.recv(4096):
            lines.extend(message.decode().splitlines())

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("")
        kinfolk.env["NOTIFY_SOCKET"] = f"@{listener.getsockname()[1:].decode()}"
        kinfolk.env["WATCHDOG_USEC"] = str(round(watchdog_s * 1e6))
        (reader := threading.Thread(target=read)).start()
        try:
            yield lines
        finally:
            listener.shutdown(socket.SHUT_RD)
            reader.join()
