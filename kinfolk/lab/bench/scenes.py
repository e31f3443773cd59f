"""What the real daemon costs in front of each scene, beside whatever it is compared with."""

import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench import peers, plain_decoding, usage
from kinfolk.lab.bench.builds import PYTHON, Build, Install
from kinfolk.lab.bench.figures import CORE, Figure, compared
from kinfolk.lab.bench.footage import CROWD, FULL_HD, HD, SOURCES, VGA, Size, View
from kinfolk.lab.bench.programme import KEY_FRAME_EVERY, Codec, Moment
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.stage import Stage
from kinfolk.lab.bench.usage import Usage
from kinfolk.lab.bench.witness import members_in, require_work

_WARM_UP_S = 6
_SPARE_S = 3
"""Of a still scene: one for the measurement's overrun, and two to show while processes start."""
_PLAIN = "plain decoding"
_ROOMS = 4


@dataclass(frozen=True)
class Scene:
    words: str
    view: View
    size: Size = VGA
    codec: Codec = Codec.MJPEG
    of_baseline: float | None = None
    """The goal for its CPU, as a share of the baseline's."""
    of_decoding: float | None = None
    of_peers: float | None = None
    max_mb: float | None = None

    @property
    def name(self) -> str:
        codec = "" if self.codec is Codec.MJPEG else f" {self.codec}"
        return f"{self.words}, {self.size[1]}p{codec}"


MJPEG = (
    Scene("wall", View.WALL, of_baseline=0.35),
    Scene("empty room", View.EMPTY_ROOM, of_baseline=0.35),
    Scene("somebody sits", View.SITTING),
    Scene("studio talk", View.STUDIO, of_peers=0.25, max_mb=280),
    Scene("sitcom", View.SITCOM, of_peers=0.25, max_mb=280),
    Scene("conversation", View.CONVERSATION, HD),
    Scene("studio talk", View.STUDIO, FULL_HD, of_baseline=0.5),
    Scene(f"{CROWD} talking faces", View.CROWD, HD, of_baseline=0.4),
)
RTSP = (
    Scene("wall", View.WALL, FULL_HD, Codec.H264, of_decoding=0.5),
    Scene("empty room", View.EMPTY_ROOM, FULL_HD, Codec.H264, of_decoding=0.5),
    Scene("empty room", View.EMPTY_ROOM, FULL_HD, Codec.H265, of_decoding=0.5),
    Scene("studio talk", View.STUDIO, FULL_HD, Codec.H264, of_baseline=0.5),
    Scene("studio talk", View.STUDIO, FULL_HD, Codec.H265, of_baseline=0.5),
    Scene("conversation", View.CONVERSATION, FULL_HD, Codec.H264),
)


def costs(scenes: Iterable[Scene], setup: Setup) -> Iterator[Figure]:
    for scene in scenes:
        if setup.wants(scene.name, SOURCES.get(scene.view)):
            yield from _figures(scene, setup, _watch(scene, setup))


def further_rooms(setup: Setup) -> Iterator[Figure]:
    """One daemon has one room, and another has four, with the studio's talk in each."""
    talk = setup.footage.moments(View.STUDIO)
    with ExitStack() as stack:
        cast = _Cast(stack, talk, talk, Codec.MJPEG)
        for rooms in (1, _ROOMS):
            cast.add_daemon(f"{setup.own.name} with {rooms} rooms", setup.own, rooms)
        one, many = cast.watch(setup.seconds, members_in(View.STUDIO, setup.footage)).values()
    cpu = (many.cpu_percent - one.cpu_percent) / (_ROOMS - 1)
    yield Figure("each further room: CPU", cpu, CORE, "the first", one.cpu_percent, max_ratio=1)
    memory_mb = (many.memory_mb - one.memory_mb) / (_ROOMS - 1)
    yield Figure("each further room: memory", memory_mb, "MB", max_value=30)
    yield Figure(f"{_ROOMS} rooms: memory", many.memory_mb, "MB", "one room", one.memory_mb)


def _watch(scene: Scene, setup: Setup) -> dict[str, Usage]:
    shown = scene.view, scene.size, scene.codec
    if scene.view.is_still:
        moments = setup.footage.still(*shown, _WARM_UP_S + setup.seconds + _SPARE_S)
        meanwhile = moments[-KEY_FRAME_EVERY:]  # So that what is measured is new to the viewers.
    else:
        meanwhile = moments = setup.footage.moments(*shown)
    with ExitStack() as stack:
        cast = _Cast(stack, meanwhile, moments, scene.codec)
        if scene.of_peers and setup.peers:
            cast.pids |= stack.enter_context(peers.running(setup.peers, moments, setup.own))
        for build in setup.builds:
            cast.add_daemon(build.name, build)
        if scene.codec is not Codec.MJPEG or scene.of_peers:
            cast.add_plain_decoder()
        return cast.watch(setup.seconds, members_in(scene.view, setup.footage))


def _figures(scene: Scene, setup: Setup, used: dict[str, Usage]) -> Iterator[Figure]:
    builds, own = [build.name for build in setup.builds], used[setup.own.name]
    cpu = {name: used[name].cpu_percent for name in builds}
    yield compared(f"{scene.name}: CPU", CORE, cpu, scene.of_baseline)
    if plain := used.get(_PLAIN):
        against = _PLAIN, plain.cpu_percent, scene.of_decoding
        yield Figure(f"{scene.name}: CPU against decoding", own.cpu_percent, CORE, *against)
    if scene.of_peers:
        aside = f"{scene.name}: CPU, decoding aside", own.own_cpu_percent, CORE
        if setup.peers:
            faster, slower = sorted(peers.NAMES, key=lambda name: used[name].cpu_percent)
            yield Figure(*aside, faster, used[faster].cpu_percent, scene.of_peers)
            again = f"{scene.name}: the same, beside the slower peer"
            yield Figure(again, *aside[1:], slower, used[slower].cpu_percent)
        else:
            yield Figure(*aside)
    if not scene.view.is_still:
        peaks = {name: used[name].peak_mb for name in builds}
        yield compared(f"{scene.name}: memory", "MB", peaks, max_value=scene.max_mb)


class _Cast:
    """Processes that watch the same programme in the same seconds, each on a stage of its own.

    So whatever else slows the machine slows them all, and none holds up another's stream. While
    they start, they are shown `meanwhile`.
    """

    def __init__(
        self,
        stack: ExitStack,
        meanwhile: Sequence[Moment],
        programme: Sequence[Moment],
        codec: Codec,
    ) -> None:
        self._stack, self._programme, self._codec = stack, programme, codec
        self._meanwhile = meanwhile
        self._stages: list[Stage] = []
        self._installs: dict[str, Install] = {}
        self.pids: dict[str, int] = {}

    def add_daemon(self, name: str, build: Build, rooms: int = 1) -> None:
        install, stage = self._stack.enter_context(build.install()), self._stage()
        process = self._stack.enter_context(install.daemon(stage.rooms(rooms)))
        stage.await_viewers(process, rooms)
        self.pids[name], self._installs[name] = process.pid, install

    def add_plain_decoder(self) -> None:
        command = [*PYTHON, plain_decoding.__file__, (stage := self._stage()).url]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self._stack.callback(self._stack.enter_context(process).terminate)
        stage.await_viewers(process)
        self.pids[_PLAIN] = process.pid

    def watch(self, seconds: float, members: Sequence[str]) -> dict[str, Usage]:
        for stage in self._stages:
            stage.play(self._programme)
            time.sleep(0.013)  # Or they would all be woken at once.
        time.sleep(_WARM_UP_S)
        viewers = [stage.viewers for stage in self._stages]
        used = usage.watch(self.pids, seconds)
        if not all(viewers) or viewers != [stage.viewers for stage in self._stages]:
            raise UnavailableError("A stream was dropped while it was measured. Try again.")
        for name, install in self._installs.items():
            require_work(install, name, members)
        return used

    def _stage(self) -> Stage:
        stage = Stage(self._meanwhile, self._codec)
        self._stages.append(self._stack.enter_context(closing(stage)))
        return self._stages[-1]
