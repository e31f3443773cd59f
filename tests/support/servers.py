"""What the tests' private servers share: a process to stop, freeze and start again."""

import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress


def wait_for(condition, what="the condition", within_s=40):
    """Return the first true value of the condition."""
    deadline = time.monotonic() + within_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {within_s} s for {what}"
        time.sleep(0.02)
    return value


def _own_ports():
    """These lie below the ports that the kernel hands out, in blocks that one process holds."""
    for first in range(20_000, 32_000, 100):
        with suppress(OSError):
            (lock := socket.socket(socket.AF_UNIX)).bind(f"\0kinfolk-test-ports-{first}")
            _locks.append(lock)
            yield from range(first, first + 100)


_locks, _ports = [], _own_ports()


def free_port():
    """Return a port that no other test, and no outgoing connection, takes before it is used."""
    for port in _ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def accepts(address):
    """Whether something listens on a loopback port, or on the socket at a path."""
    local = not isinstance(address, int)
    with socket.socket(socket.AF_UNIX if local else socket.AF_INET) as client:
        return client.connect_ex(str(address) if local else ("127.0.0.1", address)) == 0


class Server:
    """Runs inside `with`. It keeps its address, so that a client can find it again."""

    def __init__(self, command, address, env=None):
        self._command = [str(word) for word in command]
        self._address = address
        self._env = env
        self.process = None

    def start(self):
        self.process = subprocess.Popen(
            self._command, env=self._env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_for(lambda: self.process.poll() is not None or accepts(self._address), "a server")
        assert self.process.poll() is None, f"{self._command} did not start"

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Background:
    """Makes one of `socketserver`'s servers run on a thread inside `with`."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
