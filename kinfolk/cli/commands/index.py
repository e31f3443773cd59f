"""The command that says who appears and who speaks in a recording, and when."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.options import Json, ModelsFolder
from kinfolk.cli.output import emit, table
from kinfolk.errors import BadInputError
from kinfolk.files import find_files

app = typer.Typer()

_LINE_EVERY_S = 300


@app.command()
def index(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A video or a recording.")],
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Also write .csv, .json, .vtt, .srt, .rttm or .html. May be repeated.",
        ),
    ] = None,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Say who appears and who speaks in each stretch of a recording. Learns nothing.

    Example: kinfolk index birthday.mp4 --output birthday.html
    """
    from kinfolk.offline.export.formats import FORMATS
    from kinfolk.offline.index import index_file

    if os.path.isdir(video):  # noqa: PTH112 - to `Path`, nothing is the current folder
        raise BadInputError(f"{video} is a folder. Name one video or recording.")
    for path in output or ():
        if path.suffix.lower() not in FORMATS:
            raise typer.BadParameter(f"{path} must end in one of {', '.join(FORMATS)}.")
        _check_writable(path, Path(video))
    snapshot = Client(models).snapshot()
    with _progress() as show:
        found = index_file(find_files([video])[0], snapshot, show)
    for path in output or ():
        path.write_bytes(FORMATS[path.suffix.lower()](found).encode())
        note(f"Wrote {path}.")
    stretches = found.stretches()
    if json:
        for stretch in stretches:
            emit(asdict(stretch))
    elif stretches:
        table(("Start", "End", "Who", "What", "Confidence"), (s.cells() for s in stretches))
    if not stretches:
        note(f"No face and no speech was found in {found.file}.")
    if found.damage:
        note(found.damage)
        raise typer.Exit(1)


def _check_writable(path: Path, video: Path) -> None:
    """Find out now, and not after an hour of video."""
    if not path.parent.is_dir():
        raise BadInputError(f"{path} cannot be written: there is no folder {path.parent}.")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BadInputError(f"{path} cannot be written. Choose another place.")
    if path.exists() and video.exists() and path.samefile(video):
        raise BadInputError(f"{path} is the recording itself. Choose another name.")


@contextmanager
def _progress() -> Iterator[Callable[[float, float | None], None]]:
    """A bar on a terminal, or else a line for every few minutes of the recording."""
    from rich.console import Console
    from rich.progress import Progress

    def print_line(done_s: float, total_s: float | None) -> None:
        if int(done_s) % _LINE_EVERY_S == 1:
            note(f"Indexing: {done_s / total_s:.0%}..." if total_s else "Indexing...")

    if not sys.stderr.isatty():
        yield print_line
        return
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Indexing", total=None)
        yield lambda done_s, total_s: bar.update(task, completed=done_s, total=total_s)
