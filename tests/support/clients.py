"""Independent clients of the running daemon: busctl, gdbus's monitor, and `who --follow`."""

import json
import subprocess
import threading
from contextlib import contextmanager

from tests.support.servers import wait_for

SERVICE = ("org.kinfolk.Identity1", "/org/kinfolk/Identity1", "org.kinfolk.Identity1")


def plain(value):
    """Take the types off an answer in busctl's JSON."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        typed = value.keys() == {"type", "data"}
        return plain(value["data"]) if typed else {key: plain(v) for key, v in value.items()}
    return value


def ask(bus, method, *arguments):
    finished = bus.busctl("call", *SERVICE, method, *arguments)
    assert finished.returncode == 0, finished.stderr
    return plain(json.loads(finished.stdout))[0] if finished.stdout else None


def read(bus, name):
    return plain(json.loads(bus.busctl("get-property", *SERVICE, name).stdout))


@contextmanager
def lines_of(process):
    """Give a list that grows by each line of JSON that the process prints."""
    lines = []
    reader = threading.Thread(target=lambda: [lines.append(json.loads(x)) for x in process.stdout])
    reader.start()
    try:
        yield lines
    finally:
        process.terminate()
        process.wait()
        reader.join()


@contextmanager
def signals(bus):
    """Give a function that returns the arguments of each signal of one name so far."""
    command = ["busctl", f"--address={bus.address}", "--json=short", "monitor"]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    with lines_of(process) as messages:
        wait_for(lambda: bus.busctl("list") and messages, "the monitor")
        yield lambda member: [
            plain(message["payload"])
            for message in list(messages)
            if message["type"] == "signal" and message["member"] == member
        ]
