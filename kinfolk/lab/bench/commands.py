"""What each ordinary command takes as a whole process, and each call of the Python interface."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from statistics import median

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench import library_calls
from kinfolk.lab.bench.builds import KINFOLK, NO_SENSORS, PYTHON, Install
from kinfolk.lab.bench.figures import Figure, compared
from kinfolk.lab.bench.footage import PHOTOS, View
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.usage import ended_children_cpu_s

_IMPORTS = "import cv2, onnxruntime, PIL.Image"
_WRONG_CALL = 2
"""The exit status of a baseline that lacks the command."""
_EITHER_WAY = (
    "people",
    "samples",
    "history",
    "review",
    "identify PHOTO",
    "identify VIDEO",
    "replay VIDEO",
    "enroll Ada PHOTO",
    "rename Ada Bea",
    "forget Bea --yes",
    "backup FILE",
    "restore FILE --replace",
    "pause",
    "resume",
    "doctor",
)
_WAYS = (
    ("", ("--version", "--help", *_EITHER_WAY)),
    (", daemon", ("who", "status", "sightings", *_EITHER_WAY)),
)


def whole_commands(setup: Setup) -> Iterator[Figure]:
    """The builds take turns at each command. Each figure is the median of its rounds."""
    if setup.wants("identify PHOTO"):
        yield from _identify_against_imports(setup)
    for way, lines in _WAYS:
        with ExitStack() as stack:
            installs = {b.name: stack.enter_context(b.install()) for b in setup.builds}
            for install in installs.values():
                install.home.settings_file.write_text(NO_SENSORS)
                if way:
                    stack.enter_context(install.daemon())
            times_s: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
            for turn in range(max(1, round(setup.seconds / 5))):
                for line in filter(setup.wants, lines):
                    for name, install in installs.items():
                        command = [*KINFOLK, *_words(line, setup, install, turn)]
                        if timed := _time(command, install, may_lack=name != setup.own.name):
                            times_s[line][name].append(timed[0])
        for line, by_build in times_s.items():
            medians = {name: median(each) for name, each in by_build.items()}
            yield compared(f"`{line}`{way}", "s", medians)


def python_interface(setup: Setup) -> Iterator[Figure]:
    files = _photo(setup), str(setup.footage.members[0].unseen[0])
    for way in ("", ", daemon"):
        with ExitStack() as stack:
            install = stack.enter_context(setup.own.install())
            if way:
                stack.enter_context(install.daemon())
            command = [*PYTHON, library_calls.__file__, *files]
            said = subprocess.run(command, env=install.environment, capture_output=True, text=True)
        if said.returncode:
            raise UnavailableError(f"The Python interface failed: {said.stderr[-500:]}")
        for call, (first_s, *later_s) in json.loads(said.stdout).items():
            later = ("later calls", 1000 * median(later_s)) if later_s else ()
            yield Figure(f"`{call}`{way}", 1000 * first_s, "ms", *later)


def clock_s(line: str, setup: Setup, install: Install) -> float:
    timed = _time([*KINFOLK, *_words(line, setup, install, 0)], install)
    assert timed
    return timed[0]


def _identify_against_imports(setup: Setup) -> Iterator[Figure]:
    with setup.own.install() as install:
        commands = [*KINFOLK, "identify", _photo(setup)], [*PYTHON, "-c", _IMPORTS]
        rounds = [[_time(command, install) for command in commands] for _ in range(5)]
    own_s, imports_s = (median(run[1] for run in runs if run) for runs in zip(*rounds, strict=True))
    other = "importing OpenCV, onnxruntime and Pillow"
    yield Figure("`identify PHOTO`: CPU", own_s, "s", other, imports_s, max_ratio=2.5)


def _photo(setup: Setup) -> str:
    """One of the corpus, or else a frame of the studio's talk."""
    if setup.footage.has(PHOTOS):
        return str(min(setup.footage.path(PHOTOS).glob("*/*")))
    (photo := setup.footage.cache / "photo.jpg").write_bytes(
        setup.footage.moments(View.STUDIO)[0].packet
    )
    return str(photo)


def _words(line: str, setup: Setup, install: Install, turn: int) -> list[str]:
    meanings = {
        "PHOTO": _photo(setup),
        "VIDEO": str(setup.footage.members[0].unseen[0]),
        "FILE": str(install.home.data_folder / f"{turn}.kinfolk"),
    }
    return [meanings.get(word, word) for word in line.split()]


def _time(
    command: Sequence[str], install: Install, may_lack: bool = False
) -> tuple[float, float] | None:
    """Return the seconds by the clock, and those of CPU."""
    began_s, before_s = time.monotonic(), ended_children_cpu_s()
    done = subprocess.run(command, env=install.environment, capture_output=True, text=True)
    if may_lack and done.returncode == _WRONG_CALL:
        return None
    if done.returncode:
        raise UnavailableError(
            f"`{' '.join(command)}` failed: {(done.stdout + done.stderr)[-500:]}"
        )
    return time.monotonic() - began_s, ended_children_cpu_s() - before_s
