"""The commands that start the daemon."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.commands.enroll import guided
from kinfolk.cli.options import Camera, Microphone, ModelsFolder, RoomName
from kinfolk.cli.output import say
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.installation import demo_command, in_container, typed
from kinfolk.names import clean_name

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
    from kinfolk.app.server import serve

    if in_container():
        from kinfolk.app.container import prepare

        prepare(models)
    serve(camera, microphone, room, bus, models)


@app.command()
def start(
    camera: Camera = None, microphone: Microphone = None, models: ModelsFolder = None
) -> None:
    """Guide the first enrollments if nobody is enrolled, then run.

    Example: kinfolk start
    """
    from kinfolk.app import wiring
    from kinfolk.app.server import serve

    client = Client(models)
    running = client.call("presence.status")["running"]
    if not running:
        wiring.load(models)  # So that a failed download comes before any question.
    if not client.call("people.everyone"):
        if not sys.stdin.isatty():
            raise RefusedError(
                "Nobody is enrolled, and guided enrollment needs a terminal. Enroll from files "
                f"with `{typed('enroll NAME PATH...')}`, or try Kinfolk with `{demo_command()}`."
            )
        note(f"Nobody is enrolled yet. (No camera or microphone? Try `{demo_command()}`.)")
        guided(_ask_name(), "", camera, microphone, models)
        while typer.confirm("Enroll somebody else?", err=True):
            try:
                guided(_ask_name(), "", camera, microphone, models)
            except RefusedError as error:
                note(str(error))
    if running:
        say(f"Kinfolk is running. Ask it with `{typed('who')}`.")
    else:
        note(f"In another terminal, ask with `{typed('who')}`. Ctrl-C stops Kinfolk.")
        serve(camera, microphone, "", None, models)


def _ask_name() -> str:
    while True:
        try:
            return clean_name(typer.prompt("What is your name?", prompt_suffix=" ", err=True))
        except BadInputError as error:
            note(str(error))
