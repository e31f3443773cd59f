"""The command for the regions of a camera's picture that are ignored."""

from typing import Annotated

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.options import Json, RoomName
from kinfolk.cli.output import listing, say

app = typer.Typer()


@app.command()
def ignore(
    add: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Fractions of the picture, from its top left."),
    ] = None,
    remove: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Watch this region again.")
    ] = None,
    room: RoomName = "",
    json: Json = False,
) -> None:
    """List, add or remove the regions where faces do not count, such as a television.

    Example: kinfolk ignore --add 0.6,0.1,0.3,0.35
    """
    client = Client()
    region = None if add is None else _region(add)
    if remove is not None:
        removed = ",".join(map(str, client.call("cameras.unignore", number=remove, room=room)))
        note(f"Removed region {remove}. To bring it back, use --add {removed}")
    if region is not None:
        client.call("cameras.ignore", region=region, room=room)
    listing(
        client.call("cameras.ignored", room=room),
        json,
        ("Room", "Number", "X", "Y", "Width", "Height"),
        lambda entry: (entry["room"], entry["number"] or "config.toml", *entry["region"]),
        lambda: say("No region is ignored. Draw one in `kinfolk ui`, or use --add."),
    )


def _region(typed: str) -> list[float]:
    try:
        region = [float(part) for part in typed.split(",")]
    except ValueError:
        region = []
    if len(region) != 4 or not all(0 <= part <= 1 for part in region):
        raise typer.BadParameter(
            "write four fractions from 0 to 1, such as 0.6,0.1,0.3,0.35", param_hint="--add"
        )
    return region
