"""The command for the regions of a camera's picture that are ignored, and found screens."""

from typing import Annotated, Any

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
    screens: Annotated[
        bool, typer.Option("--screens", help="List only the screens that Kinfolk found.")
    ] = False,
    not_a_screen: Annotated[
        str | None,
        typer.Option(metavar="ID", help="People count there, and it is not found again."),
    ] = None,
    is_a_screen: Annotated[
        str | None, typer.Option(metavar="ID", help="Take back --not-a-screen.")
    ] = None,
    room: RoomName = "",
    json: Json = False,
) -> None:
    """List, add or remove the regions where faces do not count, and correct found screens.

    Example: kinfolk ignore --add 0.6,0.1,0.3,0.35
    """
    client = Client()
    region = None if add is None else _region(add)
    if remove is not None:
        removed = ",".join(map(str, client.call("cameras.unignore", number=remove, room=room)))
        note(f"Removed region {remove}. To bring it back, use --add {removed}")
    if region is not None:
        client.call("cameras.ignore", region=region, room=room)
    if not_a_screen is not None:
        client.call("cameras.dismiss_screen", id=not_a_screen, room=room)
        note(f"People count there again. To take that back, use --is-a-screen {not_a_screen}")
    if is_a_screen is not None:
        client.call("cameras.take_back_screen", id=is_a_screen, room=room)
    if screens or not_a_screen is not None or is_a_screen is not None:
        _list_screens(client.call("cameras.screens", room=room), json)
        return
    listing(
        client.call("cameras.ignored", room=room),
        json,
        ("Room", "Number", "X", "Y", "Width", "Height"),
        lambda entry: (entry["room"], entry["number"] or "config.toml", *entry["region"]),
        lambda: say("No region is ignored. Draw one in `kinfolk ui`, or use --add."),
    )
    if not json and (found := client.call("cameras.screens", room=room)):
        say("")
        _list_screens(found, json)


def _list_screens(found: list[dict[str, Any]], json: bool) -> None:
    states = {False: "found", True: "not a screen"}
    listing(
        found,
        json,
        ("Room", "Screen", "State", "X", "Y", "Width", "Height"),
        lambda entry: (entry["room"], entry["id"], states[entry["dismissed"]], *entry["region"]),
        lambda: say("No screen has been found. One is found soon after it begins to play."),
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
