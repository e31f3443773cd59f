"""The arguments and options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
ModelsFolder = Annotated[
    Path | None,
    typer.Option("--models", metavar="DIR", help="A folder of model files, not a download."),
]
Docs = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", exists=True, file_okay=False, help="Also write the tables into these docs."
    ),
]
Camera = Annotated[
    str | None, typer.Option(metavar="SRC", help="A device, a URL, a file, or none.")
]
Microphone = Annotated[
    str | None, typer.Option(metavar="SRC", help="A device, a URL, a file, or none.")
]
RoomName = Annotated[str, typer.Option("--room", metavar="ROOM", help="A room of config.toml.")]
Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Photos, recordings, videos, or folders of them."),
]


@dataclass(frozen=True)
class Invocation:
    """What `main` leaves in a command's context."""

    debug: bool
    build_app: Callable[[], typer.Typer]
