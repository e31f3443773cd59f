"""The CPU time, memory and writes of a process and its children, as the kernel counts them."""

import os
import re
import resource
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

_POLL_S = 0.05
_READ_MEMORY_EVERY_S = 2.0
_GONE = (FileNotFoundError, ProcessLookupError)


@dataclass(frozen=True)
class Usage:
    cpu_percent: float
    own_cpu_percent: float
    """Without the children that lived throughout, which are those that capture and decode."""
    memory_mb: float
    peak_mb: float
    written_bytes: int


class Meter:
    """Counts from when it is made. Poll it often, or a short-lived child's memory is missed."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._began_s, self._cpu_s = time.monotonic(), _cpu_of_family(pid)
        self._written_bytes = sum(map(written_bytes, self._cpu_s))
        self._steady_mb: list[float] = []
        self._peak_mb = self._due_s = 0.0

    def poll(self) -> None:
        pids = family(self._pid)
        is_due = time.monotonic() >= self._due_s
        if is_due or not self._cpu_s.keys() >= set(pids):
            self._peak_mb = max(self._peak_mb, size_mb := together_mb(pids))
            if is_due:
                self._steady_mb.append(size_mb)
                self._due_s = time.monotonic() + _READ_MEMORY_EVERY_S

    def read(self) -> Usage:
        now, to_percent = _cpu_of_family(self._pid), 100 / (time.monotonic() - self._began_s)
        spent_s = sum(now.values()) - sum(self._cpu_s.values())
        lasting = now.keys() & self._cpu_s.keys() - {self._pid}
        own_s = spent_s - sum(now[pid] - self._cpu_s[pid] for pid in lasting)
        written = sum(map(written_bytes, now)) - self._written_bytes
        self.poll()
        memory_mb = median(self._steady_mb)
        return Usage(spent_s * to_percent, own_s * to_percent, memory_mb, self._peak_mb, written)


def watch(pids: Mapping[str, int], seconds: float) -> dict[str, Usage]:
    """Measure several families of processes over the same seconds."""
    meters = {name: Meter(pid) for name, pid in pids.items()}
    end_s = time.monotonic() + seconds
    while time.monotonic() < end_s:
        time.sleep(_POLL_S)
        for meter in meters.values():
            meter.poll()
    return {name: meter.read() for name, meter in meters.items()}


def family(pid: int) -> list[int]:
    """Return the process, and then its descendants."""
    found = [pid]
    with suppress(*_GONE):
        for task in list(Path(f"/proc/{pid}/task").iterdir()):
            with suppress(*_GONE):
                for child in (task / "children").read_text().split():
                    found += family(int(child))
    return found


def _cpu_of_family(pid: int) -> dict[int, float]:
    """Each process's seconds include those of its children that have ended."""
    spent_s = {}
    for member in family(pid):
        with suppress(OSError):
            fields = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()
            ended_s = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
            # The clock that clock_getcpuclockid(3) names, which counts nanoseconds.
            spent_s[member] = time.clock_gettime(~member << 3 | 2) + ended_s
    return spent_s


def ended_children_cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def written_bytes(pid: int) -> int:
    """Return what the process and its ended children have sent to a disk, in whole pages."""
    return _field(pid, "io", "write_bytes")


def together_mb(pids: list[int]) -> float:
    """Resident memory, counting once a library or buffer that several of the processes map.

    Proportional set size would shrink whenever an unrelated program used the same libraries. So
    it is taken only for anonymous memory, which none but a forked child can share.
    """
    largest_kb: dict[tuple[str, ...], int] = {}
    anonymous_kb = 0
    for pid in pids:
        with suppress(*_GONE):
            if pid == pids[0] or not _is_before_exec(pid):
                anonymous_kb += _field(pid, "smaps_rollup", "Pss_Anon")
                for mapping, size_kb in _mapped_kb(pid).items():
                    largest_kb[mapping] = max(size_kb, largest_kb.get(mapping, 0))
    return (anonymous_kb + sum(largest_kb.values())) * 1024 / 1e6


def _is_before_exec(pid: int) -> bool:
    """For a moment a new child has its parent's very memory, which must not count twice."""
    parent = _field(pid, "status", "PPid")
    return Path(f"/proc/{pid}/statm").read_text() == Path(f"/proc/{parent}/statm").read_text()


def _mapped_kb(pid: int) -> dict[tuple[str, ...], int]:
    """By offset, device and inode."""
    sizes_kb: dict[tuple[str, ...], int] = {}
    mapping: tuple[str, ...] = ()
    for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
        if not line[0].isupper():
            mapping = tuple(line.split()[2:5])
        elif line.startswith("Rss:"):
            sizes_kb[mapping] = sizes_kb.get(mapping, 0) + int(line.split()[1])
        elif line.startswith("Anonymous:"):
            sizes_kb[mapping] -= int(line.split()[1])
    return sizes_kb


def _field(pid: int, file: str, name: str) -> int:
    """A process that has ended has 0 of everything."""
    with suppress(*_GONE):
        if found := re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M):
            return int(found[1])
    return 0
