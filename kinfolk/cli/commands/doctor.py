"""The command that finds out what is wrong."""

from dataclasses import asdict

import typer

from kinfolk.cli.options import Camera, Json, Microphone, ModelsFolder, RoomName
from kinfolk.cli.output import emit, say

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
    from kinfolk.cli.checkup.findings import Result
    from kinfolk.cli.checkup.rounds import check_all

    failed = False
    for finding in check_all(camera, microphone, room, models):
        failed |= finding.result is Result.FAILED
        if json:
            emit(asdict(finding))
        else:
            lead = f"{finding.result:7} {finding.check:12}"
            detail = f"In {finding.room}: {finding.detail}" if finding.room else finding.detail
            say(lead + detail.replace("\n", "\n" + " " * len(lead)))
    raise typer.Exit(int(failed))
