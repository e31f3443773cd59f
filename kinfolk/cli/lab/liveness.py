"""The command that measures how well people are told from pictures."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.files import find_files

app = typer.Typer()


@app.command()
def liveness(
    data: Annotated[Path, typer.Argument(help="Videos, in a sub-folder per person at any depth.")],
    seconds: Annotated[float, typer.Option(min=1, help="How long each picture is shown.")] = 5,
    fitting: Annotated[
        bool, typer.Option("--fitting", help="Use the half of the people that is kept for tuning.")
    ] = False,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure how soon a person counts as present, and how often a picture of them does.

    Example: kinfolk lab liveness corpora
    """
    from kinfolk.app.wiring import load
    from kinfolk.lab import liveness as lab
    from kinfolk.lab.tables import Table

    networks = load(models)
    clips = lab.read_clips(track(find_files([str(data)]), "Filming"), networks, fitting)
    trials = (t for n, clip in enumerate(clips) for t in lab.try_clip(clip, networks, seconds, n))
    tallies = list(lab.tally(trials))
    if json:
        for row in tallies:
            emit(asdict(row))
    headings = "Scene", "Scenes", "Taken for a person", "Still so at the end", "Median wait"
    rows = [
        (t.scene, t.scenes, t.ever_alive, t.alive_at_end, _wait(t.median_wait_s)) for t in tallies
    ]
    show(Table("liveness", headings, rows), docs, quietly=json)
    note("All but the people as recorded are constructed.")


def _wait(wait_s: float | None) -> str:
    return "" if wait_s is None else f"{1000 * wait_s:.0f} ms"
