"""The commands that open the page, here or on a phone."""

import os
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.invitation import invitation_fields, show_invitation
from kinfolk.cli.options import Json, ModelsFolder
from kinfolk.cli.output import emit, listing, say, when
from kinfolk.errors import KinfolkError, UnavailableError
from kinfolk.files import MediaFile
from kinfolk.installation import how_to_start, in_container

app = typer.Typer()


@app.command()
def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="A port on loopback. 0 takes any.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser, if there is a desktop.")] = True,
    pair: Annotated[
        bool, typer.Option("--pair", help="Put the page on the network, and only pair a phone.")
    ] = False,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Open a private page that shows who is here and what was learned, until stopped.

    Example: kinfolk ui --no-browser
    """
    import asyncio

    client = Client(models)
    running = client.call("overview.now")["running"]  # A lacking right is best told here.
    on_network = client.call("settings.show")["page"]["network"]
    if pair:
        if not running:
            raise UnavailableError("Only a running Kinfolk can serve a phone.", how_to_start())
        if not on_network:
            client.call("settings.change", page={"network": True})
            note("The page is now on the network, for paired devices alone.")
        invitation = client.call("devices.invite")
        emit(invitation_fields(invitation)) if json else show_invitation(invitation, sys.stdout)
        return
    if running and on_network:
        try:
            show_invitation(client.call("devices.invite"), sys.stderr)
        except KinfolkError as error:  # This page may be what it takes to mend that.
            note(str(error))
    has_desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    asyncio.run(_serve(port, browser and has_desktop, json, models))


@app.command()
def devices(
    revoke: Annotated[
        str | None, typer.Option(metavar="DEVICE", help="Shut one out, by its id or its name.")
    ] = None,
    json: Json = False,
) -> None:
    """List the phones and computers that are paired with the page, or revoke one.

    Example: kinfolk devices --revoke 3fa2c1
    """
    if revoke is not None:
        gone = Client().call("devices.revoke", id=revoke)
        emit(gone) if json else say(f"{gone['name']} can no longer open the page.")
        return
    listing(
        Client().call("devices.paired"),
        json,
        ("Id", "Device", "Paired", "Last used"),
        lambda device: (
            device["id"],
            device["name"],
            *map(when, (device["paired"], device["last_used"])),
        ),
        lambda: note("No device is paired. To pair one, run: kinfolk ui --pair"),
    )


async def _serve(port: int | None, browser: bool, json: bool, models: Path | None) -> None:
    import asyncio
    import getpass
    import signal
    import socket
    import webbrowser

    from kinfolk.frontends.threads import in_thread
    from kinfolk.frontends.web.loopback import serve_page
    from kinfolk.frontends.web.page import STREAMED

    own = threading.local()

    def call(name: str, arguments: Mapping[str, Any], files: Iterable[MediaFile] | None) -> Any:
        # With no daemon, only the client that holds a sitting can ask it to end.
        client = vars(own).setdefault("client", Client(models))
        if name in STREAMED:
            return client.stream(name, **arguments)
        return client.call(name, files, **arguments)

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serve_page(call, port) as address:
        emit({"url": address.url}) if json else say(address.url)
        note("Whoever has this address can see and change the household. Ctrl-C closes the page.")
        if browser:
            in_thread(lambda: webbrowser.open(address.launch_url))
        elif in_container():  # Its account and its loopback may not be the machine's.
            note("From another computer or a phone, use `kinfolk ui --pair` instead.")
        else:
            tunnel = f"{address.port}:127.0.0.1:{address.port}"
            login = f"{getpass.getuser()}@{socket.gethostname()}"
            note(f"From another computer, first run there: ssh -N -L {tunnel} {login}")
        await stop.wait()
