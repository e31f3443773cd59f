"""A process's CPU time and memory, as the kernel counts them."""

import os
import re
from pathlib import Path


def family(pid: int) -> list[int]:
    """Return the process, and then its children."""
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(int(child) for task in tasks for child in task.read_text().split())]


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(pid: int) -> float:
    return sum(_resident_kb(pid).values()) * 1024 / 1e6


def together_mb(pids: list[int]) -> float:
    """Resident memory, counting once a library or buffer that several of the processes map.

    Proportional set size would shrink whenever an unrelated program used the same libraries.
    """
    largest: dict[str, int] = {}
    for pid in pids:
        for mapping, size_kb in _resident_kb(pid).items():
            largest[mapping] = max(size_kb, largest.get(mapping, 0))
    return sum(largest.values()) * 1024 / 1e6


def _resident_kb(pid: int) -> dict[str, int]:
    """By file and offset. What belongs to the process alone is under its id."""
    sizes = {str(pid): 0}
    entry = r"^\S+-\S+ \S+ (\S+ \S+ \d+).*?^Rss: +(\d+).*?^Anonymous: +(\d+)"
    maps = Path(f"/proc/{pid}/smaps").read_text()
    for mapping, resident, own in re.findall(entry, maps, re.MULTILINE | re.DOTALL):
        sizes[str(pid)] += int(own)
        sizes[mapping] = sizes.get(mapping, 0) + int(resident) - int(own)
    return sizes
