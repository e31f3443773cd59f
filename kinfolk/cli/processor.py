"""Refuses a processor on which importing NumPy would end in "Illegal instruction"."""

import re
from contextlib import suppress
from pathlib import Path

from kinfolk.errors import UnavailableError
from kinfolk.installation import how_to_install

_X86_64_V2 = {"cx16", "lahf_lm", "pni", "popcnt", "sse4_1", "sse4_2", "ssse3"}
_NUMPY_NEEDS_V2 = [2, 4]


def check_processor() -> None:
    flags = _x86_flags()
    if not flags or flags >= _X86_64_V2:
        return
    from importlib.metadata import version

    if [int(part) for part in re.findall(r"\d+", version("numpy"))[:2]] >= _NUMPY_NEEDS_V2:
        raise UnavailableError(
            "This processor lacks the x86-64-v2 instructions, which NumPy needs. In a virtual "
            "machine, set the CPU type to `host`. An old computer needs an older NumPy.",
            how_to_install("numpy<2.4"),
        )


def _x86_flags() -> set[str]:
    """Other architectures have no line of this name, and a sandbox may hide the file."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return next((set(line.split()) for line in lines if line.startswith("flags")), set())
    return set()
