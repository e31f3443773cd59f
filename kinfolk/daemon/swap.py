"""Whether the kernel may write this process's memory to a disk."""

from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def can_be_swapped() -> bool:
    """A unit's MemorySwapMax=0 needs the memory cgroup, which Raspberry Pi OS switches off."""
    devices = [line.split()[0] for line in _read(Path("/proc/swaps")).splitlines()[1:]]
    return any(map(_is_on_disk, devices)) and not _is_forbidden()


def _is_on_disk(device: str) -> bool:
    """zram is compressed memory, unless it has a device to write idle pages back to."""
    name = Path(device).name
    if not name.startswith("zram"):
        return True
    return _read(Path("/sys/block", name, "backing_dev")) not in ("", "none")


def _is_forbidden() -> bool:
    own = Path(_read(Path("/proc/self/cgroup")).rpartition("0::/")[2])
    return any(_read(_CGROUPS / group / "memory.swap.max") == "0" for group in (own, *own.parents))


def _read(path: Path) -> str:
    """A kernel that lacks a feature lacks its file."""
    return path.read_text(errors="replace").strip() if path.exists() else ""
