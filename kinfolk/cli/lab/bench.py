"""The commands that measure what Kinfolk costs."""

import os
import signal
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinfolk.app.notices import note
from kinfolk.cli import output
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.errors import BadInputError, KinfolkError, UnavailableError, needs_extra
from kinfolk.home import Home

if TYPE_CHECKING:
    from kinfolk.lab.bench.figures import Figure
    from kinfolk.lab.bench.setup import Setup
    from kinfolk.lab.corpus.people import Person

app = typer.Typer()


class BenchPart(StrEnum):
    MJPEG = "mjpeg"
    RTSP = "rtsp"
    ROOMS = "rooms"
    DELAYS = "delays"
    PROXY = "proxy"
    FILES = "files"
    COMMANDS = "commands"
    PYTHON = "python"
    PAGE = "page"
    FITTING = "fitting"
    PIPELINE = "pipeline"
    OVERLOAD = "overload"
    SOAK = "soak"


_ONLY_IF_NAMED = BenchPart.PIPELINE, BenchPart.OVERLOAD, BenchPart.SOAK
_SECONDS = 15
_SOAK_HOURS = 30 * 24
_PROXY_PEOPLE = 5


@app.command()
def bench(
    data: Annotated[
        Path, typer.Argument(help="The corpora, or a sub-folder of talking videos for each person.")
    ],
    only: Annotated[
        list[BenchPart] | None,
        typer.Option(help=f"Only these parts. By default all but {', '.join(_ONLY_IF_NAMED)}."),
    ] = None,
    matching: Annotated[
        str, typer.Option(metavar="TEXT", help="Only what has this in its name.")
    ] = "",
    seconds: Annotated[
        float, typer.Option(min=1, help="How long a scene is watched. The rest grows with it.")
    ] = _SECONDS,
    hours: Annotated[
        int, typer.Option(min=0, help="Also run the soak, for so many hours in whole days.")
    ] = 0,
    baseline: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Another version's checkout, to compare.")
    ] = None,
    peers: Annotated[
        Path | None, typer.Option(metavar="PYTHON", help="An environment with the peers in it.")
    ] = None,
    keep: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Keep the encoded scenes and the enrolled people there, for the next run. "
            "`forget` does not reach them.",
        ),
    ] = None,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure CPU, memory and delays of the real daemon and commands, in temporary homes.

    Example: kinfolk lab bench corpora --only rtsp --baseline ../released
    """
    from kinfolk.lab.corpus.people import find_people

    if baseline and not (baseline / "kinfolk" / "__main__.py").exists():
        raise BadInputError(f"{baseline} is not a checkout of Kinfolk.")
    if docs and matching:
        raise typer.BadParameter("--docs writes whole tables, so it does not go with --matching.")
    data = data.resolve()
    studio = data / "deepfaketimit"
    if len(people := _enrollable(find_people(studio if studio.exists() else data))) < 2:
        raise BadInputError(f"{data} holds too few people. The benchmark needs two or more.")
    parts = only or [part for part in BenchPart if part not in _ONLY_IF_NAMED]
    failed = []
    with _set_up(people, data, models, baseline, peers, seconds, matching, keep) as setup:
        for part in dict.fromkeys([*parts, *[BenchPart.SOAK] * bool(hours)]):
            began_s = time.monotonic()
            try:
                _report(part, _measure_of(part, hours or _SOAK_HOURS)(setup), docs, json)
            except Exception as error:  # The other parts may still work.
                failed.append(part)
                note(str(error) if isinstance(error, KinfolkError) else traceback.format_exc())
            note(f"The part {part} took {time.monotonic() - began_s:.0f} s.")
    if failed:
        raise UnavailableError(f"These parts failed: {', '.join(failed)}.")


@app.command()
def bench_index(
    videos: Annotated[list[Path], typer.Argument(help="Short videos of one person talking.")],
    minutes: Annotated[
        list[float] | None, typer.Option(min=0.1, help="The lengths to index: 6 and 60.")
    ] = None,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Measure the speed and memory of `index` on 640×480 video, in a temporary home.

    Example: kinfolk lab bench-index ada/*.mp4
    """
    from kinfolk.lab.bench.files import index_speed
    from kinfolk.lab.corpus.people import Person

    talker = Person("Talker", tuple(video.resolve() for video in videos))
    with _set_up([talker], None, models) as setup:
        _report(BenchPart.FILES, index_speed(setup, minutes or (6, 60)), None, json)


@app.command()
def bench_proxy(
    data: Annotated[Path, typer.Argument(help="A sub-folder of recordings for each person.")],
    seconds: Annotated[float, typer.Option(min=0.5, max=30, help="A command's speech.")] = 2,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Measure the delay that the speech-to-text proxy adds, in a temporary home.

    Five people are enrolled from the first half of their files. The rest are their commands.

    Example: kinfolk lab bench-proxy librispeech --seconds 2
    """
    from kinfolk.lab.corpus.people import find_people

    with needs_extra("home", "The proxy's benchmark"):
        from kinfolk.lab.bench.proxy import added_delay
    if not (people := _enrollable(find_people(data.resolve()))[:_PROXY_PEOPLE]):
        raise BadInputError(f"{data} holds nobody with two recordings or more.")
    with _set_up(people, None, models) as setup:
        _report(BenchPart.PROXY, added_delay(setup, seconds), None, json)


def _enrollable(people: Iterable["Person"]) -> list["Person"]:
    return [person for person in people if person.may_enroll and len(person.files) > 1]


def _report(part: BenchPart, figures: Iterable["Figure"], docs: Path | None, json: bool) -> None:
    """Print each figure as it comes, because a part takes minutes."""
    from kinfolk.lab.bench.figures import table_of

    found = []
    for figure in figures:
        found.append(figure)
        line = " | ".join(filter(None, figure.cells()))
        output.emit(asdict(figure)) if json else output.say(line)
    if found:
        show(table_of(f"bench-{part}", found), docs, quietly=True)


@contextmanager
def _set_up(
    people: Sequence["Person"],
    corpora: Path | None,
    models: Path | None,
    baseline: Path | None = None,
    peers: Path | None = None,
    seconds: float = _SECONDS,
    matching: str = "",
    keep: Path | None = None,
) -> Iterator["Setup"]:
    from kinfolk.app import wiring
    from kinfolk.lab.bench.builds import OWN_CHECKOUT, Build
    from kinfolk.lab.bench.footage import Footage
    from kinfolk.lab.bench.setup import Setup

    shared = Home.find().cache_folder
    models = Path(models or os.environ.get("KINFOLK_MODELS") or shared / "models").absolute()
    networks = wiring.load(models if models.exists() else None)
    checkouts = [("Kinfolk", OWN_CHECKOUT)]
    if baseline:
        checkouts.append((baseline.resolve().name, baseline.resolve()))
    with _workspace(keep, shared) as cache:
        footage = Footage(people, corpora, cache, networks)
        builds = [Build(*checkout, models, cache, footage.members) for checkout in checkouts]
        yield Setup(footage, builds, peers, seconds, matching, note)


@contextmanager
def _workspace(keep: Path | None, shared: Path) -> Iterator[Path]:
    """Give the folder for all that shows or describes the people. Unless kept, it is deleted."""
    with ExitStack() as stack:
        for stop in signal.SIGTERM, signal.SIGHUP:  # So that these clean up as Ctrl-C does.
            stack.callback(signal.signal, stop, signal.signal(stop, signal.default_int_handler))
        # Not in /tmp, which is often in memory, where writes cost nothing and are not counted.
        folder = (keep or shared / "bench").absolute()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInputError(f"The folder {folder} cannot be made: {error.strerror}.") from error
        yield folder if keep else Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))


def _measure_of(part: BenchPart, hours: int) -> Callable[["Setup"], Iterable["Figure"]]:
    if part is BenchPart.PAGE:
        with needs_extra("dev", "Loading the page"):
            from kinfolk.lab.bench.page import first_loads
        return first_loads
    if part in (BenchPart.PROXY, BenchPart.OVERLOAD):
        with needs_extra("home", "A voice satellite"):
            from kinfolk.lab.bench import overload, proxy
        return proxy.added_delay if part is BenchPart.PROXY else overload.overloads
    from kinfolk.lab.bench import commands, delays, files, pipeline, scenes, soak, training

    measures: dict[BenchPart, Callable[[Setup], Iterable[Figure]]] = {
        BenchPart.MJPEG: partial(scenes.costs, scenes.MJPEG),
        BenchPart.RTSP: partial(scenes.costs, scenes.RTSP),
        BenchPart.ROOMS: scenes.further_rooms,
        BenchPart.DELAYS: delays.delays,
        BenchPart.FILES: files.large_inputs,
        BenchPart.COMMANDS: commands.whole_commands,
        BenchPart.PYTHON: commands.python_interface,
        BenchPart.FITTING: training.fitting,
        BenchPart.PIPELINE: pipeline.at_full_speed,
        BenchPart.SOAK: partial(soak.soak, -(-hours // 24)),
    }
    return measures[part]
