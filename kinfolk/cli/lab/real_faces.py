"""The command that measures how soon the faces in real footage count as people."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.errors import BadInputError
from kinfolk.files import find_files

app = typer.Typer()


@app.command()
def real_faces(
    corpora: Annotated[
        list[Path], typer.Argument(help="Folders of videos, each with a sub-folder per speaker.")
    ],
    rates: Annotated[
        list[int] | None,
        typer.Option("--rate", min=1, max=40, help="Frames a second. By default 10, 15, 25, 30."),
    ] = None,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure how many real faces count as people within a second.

    Example: kinfolk lab real-faces interviews --rate 15
    """
    from kinfolk.app.wiring import load
    from kinfolk.lab.real_faces import count_faces
    from kinfolk.lab.tables import Table, share

    networks, rows = load(models), []
    for corpus in corpora:
        files = track(find_files([str(corpus)]), f"Watching {corpus.name}")
        counts = count_faces(files, rates or (10, 15, 25, 30), networks)
        if not any(count.faces for count in counts):
            raise BadInputError(f"No video in {corpus} shows a face for a second. Name another.")
        for count in counts:
            if json:
                emit({"footage": corpus.name} | asdict(count))
            soon = share(count.speakers_soon, count.speakers)
            wait, all_soon = f"{count.longest_wait_s:.1f} s", share(count.faces_soon, count.faces)
            spoken, lapsed = share(count.with_speech_soon, count.with_speech), count.speakers_lapsed
            rows.append((corpus.name, count.frames_per_s, soon, spoken, wait, lapsed, all_soon))
    of_speakers = "Speakers", "With speech", "Longest wait", "Lapsed"
    headings = "Footage", "Frames a second", *of_speakers, "All faces"
    show(Table("real-faces", headings, rows), docs, quietly=json)
