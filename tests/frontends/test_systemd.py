import asyncio
import os
import socket
import sys
from itertools import count

import pytest

from kinfolk.frontends.systemd import journal_handler, keep_informed


@pytest.fixture
def systemd(monkeypatch, tmp_path):
    """A socket of the test's own where systemd's would be."""
    name = f"kinfolk-test-{os.getpid()}-{tmp_path.name}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        listener.settimeout(60)
        yield listener


def until(systemd, last):
    messages = []
    while last not in messages:
        messages += systemd.recv(4096).decode().splitlines()
    return messages


def test_the_watchdog_is_fed_only_while_there_is_progress(systemd):
    looks = count()

    async def run():
        def progress():
            if (look := next(looks)) == 10:
                task.cancel()
            return min(look, 3)

        task = asyncio.create_task(keep_informed(lambda: "Fine", progress))
        await asyncio.wait([task])

    asyncio.run(run())
    expected = ["READY=1", "STATUS=Fine", *["WATCHDOG=1"] * 3, "STOPPING=1"]
    assert until(systemd, "STOPPING=1") == expected


def test_the_daemon_reports_readiness_its_sensors_and_a_pause(systemd, kinfolk, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "4000000")
    with kinfolk.daemon("--camera", "/dev/video977", "--microphone", "none") as daemon:
        assert until(systemd, "STATUS=home camera unavailable")[0] == "READY=1"
        kinfolk("pause")
        until(systemd, "STATUS=Paused")
        until(systemd, "WATCHDOG=1")
        daemon.terminate()
        until(systemd, "STOPPING=1")


def test_the_journal_is_used_only_when_standard_error_is_the_journal(monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", "1:1")
    assert journal_handler() is None
    stream = os.fstat(sys.stderr.fileno())
    monkeypatch.setenv("JOURNAL_STREAM", f"{stream.st_dev}:{stream.st_ino}")
    assert type(journal_handler()).__name__ == "JournalHandler"
