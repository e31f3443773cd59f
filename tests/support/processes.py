"""What a process of the test's own is doing, as the kernel tells it."""

import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import wait_for


def cpu_s(process):
    user, system = _stat(process)[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def wait_until_working(process, for_cpu_s=0.7):
    before_s = cpu_s(process)
    wait_for(lambda: cpu_s(process) - before_s > for_cpu_s, "the work to begin")


def wait_until_idle(process):
    def is_idle():
        before_s = cpu_s(process)
        time.sleep(1)
        return cpu_s(process) - before_s < 0.05

    wait_for(is_idle, "the work to end", 200)


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: _stat(process)[0] == "T", "the freeze")
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def _stat(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
