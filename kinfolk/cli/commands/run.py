"""The commands that start the daemon."""

from enum import StrEnum
from typing import Annotated

import typer

from kinfolk.cli.options import Camera, Microphone, ModelsFolder, RoomName

app = typer.Typer()


class Bus(StrEnum):
    SESSION = "session"
    SYSTEM = "system"
    NONE = "none"


@app.command()
def run(
    camera: Camera = None,
    microphone: Microphone = None,
    room: RoomName = "",
    bus: Annotated[Bus | None, typer.Option(help="The D-Bus bus to answer on.")] = None,
    models: ModelsFolder = None,
) -> None:
    """Watch, listen, learn and answer, until stopped.

    Example: kinfolk run --camera /dev/video2 --microphone none
    """
    from kinfolk.cli.serving import serve

    serve(camera, microphone, room, bus, models)
