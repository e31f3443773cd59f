"""The command that finds out what is wrong."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import typer

from kinfolk.app.doctor.findings import Finding, Result
from kinfolk.app.remote import Remote
from kinfolk.cli.options import Camera, Json, Microphone, ModelsFolder, RoomName
from kinfolk.cli.output import emit, say
from kinfolk.errors import KinfolkError
from kinfolk.home import Home

app = typer.Typer()


@app.command()
def doctor(
    camera: Camera = None,
    microphone: Microphone = None,
    room: RoomName = "",
    models: ModelsFolder = None,
    json: Json = False,
) -> None:
    """List the sensors, try them and everything else, and say how to fix what fails.

    Example: kinfolk doctor --camera rtsp://192.168.1.20/stream
    """
    failed = False
    for finding in _findings(camera, microphone, room, models):
        failed |= finding.result is Result.FAILED
        if json:
            emit(asdict(finding))
        else:
            lead = f"{finding.result:7} {finding.check:12}"
            detail = f"In {finding.room}: {finding.detail}" if finding.room else finding.detail
            say(lead + detail.replace("\n", "\n" + " " * len(lead)))
    raise typer.Exit(int(failed))


def _findings(
    camera: str | None, microphone: str | None, room: str, models: Path | None
) -> Iterator[Finding]:
    """A frozen daemon is told of first, because the checks' libraries take seconds to load."""
    home = Home.find()
    try:
        if remote := Remote.dial(home):
            remote.close()
    except KinfolkError as error:
        yield Finding("daemon", Result.FAILED, str(error))
        return
    from kinfolk.app.doctor.rounds import check_all

    yield from check_all(camera, microphone, room, models)
