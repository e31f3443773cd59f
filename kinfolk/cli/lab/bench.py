"""The command that measures what Kinfolk costs."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinfolk.app.notices import note
from kinfolk.app.remote import Remote
from kinfolk.cli.lab._measuring import household_in, show_figures, temporary_home
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.errors import BadInputError, needs_extra
from kinfolk.home import Home

if TYPE_CHECKING:
    from kinfolk.lab.bench.figures import Figure

app = typer.Typer()


class BenchPart(StrEnum):
    PIPELINE = "pipeline"
    DAEMON = "daemon"
    SCALE = "scale"
    OVERLOAD = "overload"


@app.command()
def bench(
    data: Annotated[Path, typer.Argument(help="A sub-folder of talking videos for each person.")],
    only: Annotated[
        list[BenchPart] | None,
        typer.Option(
            help="Measure only these parts. Overload takes long, so it runs only if named."
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, help="How long each scene is watched.")] = 30,
    peers: Annotated[
        Path | None, typer.Option(metavar="PYTHON", help="An environment with the peers in it.")
    ] = None,
    hours: Annotated[int, typer.Option(min=0, help="Also replay so many hours.")] = 0,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure CPU, memory and delays on the real daemon, in a temporary home.

    Example: kinfolk lab bench videos --hours 24
    """
    parts = only or [part for part in BenchPart if part is not BenchPart.OVERLOAD]
    with temporary_home(models) as home:
        for table, figures in _measure(data, home, parts, seconds, peers, hours):
            show_figures(table, figures, docs, json)


def _measure(
    data: Path,
    home: Home,
    parts: Collection[BenchPart],
    seconds: float,
    peers: Path | None,
    hours: int,
) -> Iterator[tuple[str, Iterable["Figure"]]]:
    """Yield the name of each table with its figures, which must be read before the next."""
    from kinfolk.app import wiring
    from kinfolk.lab.bench import offline, programme, running, training
    from kinfolk.lab.bench.peers import run_peers
    from kinfolk.lab.corpus.people import find_people

    people = find_people(data)
    if len(people) < 2:
        raise BadInputError(f"{data} holds one person, and the benchmark needs two or more.")
    networks, cache = wiring.load(), Home.find().cache_folder
    note("Enrolling, and constructing the scenes...")
    unseen = people[0].files[len(people[0].files) // 2 :]
    clips = [programme.talking(file, programme.VGA, networks) for file in unseen]
    talk = [moment for clip in clips for moment in clip]
    empty = programme.empty_room(programme.VGA, 3)
    with household_in(home, networks) as household:
        yield "training", training.enroll(household, people[: training.PEOPLE])
        if BenchPart.PIPELINE in parts:
            scenes = ("empty room", empty), ("one person talking", talk)
            yield "pipeline", (f for s in scenes for f in offline.pipeline_cost(household, *s))
        if peers:
            folder = Path(os.environ.get("KINFOLK_MODELS") or cache / "models")
            yield "peers", run_peers(peers, talk, folder, cache)
        if hours:
            others = (programme.talking(p.files[-1], programme.VGA, networks) for p in people[1::3])
            yield "soak", offline.soak(household, empty, [talk, *others], hours)
        retrain = _retrainer(home, household.store.samples.all()[-1].id, people[0].name)

    def one_room() -> Iterator["Figure"]:
        with running.run_daemon(home.data_folder, empty) as daemon:
            yield from running.cost(daemon, "empty room", seconds)
            visits = [moment for clip in clips for moment in (*clip, *empty)]
            yield from running.delays(daemon, visits, max(1, round(seconds / 10)))
            daemon.stage.play(talk)
            yield from running.cost(daemon, "one person talking", seconds)
            yield from running.who(daemon)
            yield from running.queries(daemon, retrain, seconds)
            yield from running.stop(daemon)

    def at_scale() -> Iterator["Figure"]:
        with running.run_daemon(home.data_folder, talk, rooms=4) as daemon:
            yield from running.cost(daemon, "four rooms, one person talking in each", seconds)
        large = [m for file in unseen for m in programme.talking(file, programme.FULL_HD, networks)]
        with running.run_daemon(home.data_folder, large) as daemon:
            yield from running.cost(daemon, "1080p, one person talking", seconds)

    def overloaded() -> Iterator["Figure"]:
        with needs_extra("home", "The overload benchmark"):
            from kinfolk.lab.bench.overload import overloads
        yield from overloads(home.data_folder, people, talk, networks)

    measures = one_room, at_scale, overloaded
    for part, measure in zip(list(BenchPart)[1:], measures, strict=True):
        if part in parts:
            yield part, measure()


def _retrainer(home: Home, sample_id: int, name: str) -> Callable[[], None]:
    """Moving a sample to another person and back makes the daemon write and refit."""
    moved = False

    def retrain() -> None:
        nonlocal moved
        if moved := not moved:
            Remote.require(home).call("people.confirm", {"id": sample_id, "name": name})
        else:
            Remote.require(home).call("learning.undo", {})

    return retrain
