"""The command that serves the review page."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.options import Json, ModelsFolder
from kinfolk.cli.output import emit, say
from kinfolk.files import MediaFile

app = typer.Typer()


@app.command()
def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="A port on loopback. 0 takes any.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser, if there is a desktop.")] = True,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Open a private page that shows who is here and what was learned, until stopped.

    Example: kinfolk ui --no-browser
    """
    import asyncio

    Client(models).call("overview.now")  # A broken home or a lacking right is best told here.
    has_desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    asyncio.run(_serve(port, browser and has_desktop, json, models))


async def _serve(port: int | None, browser: bool, json: bool, models: Path | None) -> None:
    import asyncio
    import getpass
    import signal
    import socket
    import webbrowser

    from kinfolk.frontends.threads import in_thread
    from kinfolk.frontends.web.page import STREAMED
    from kinfolk.frontends.web.server import serve_page

    def call(name: str, arguments: Mapping[str, Any], files: Iterable[MediaFile] | None) -> Any:
        if name in STREAMED:
            return Client(models).stream(name, **arguments)
        return Client(models).call(name, files, **arguments)

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serve_page(call, port) as address:
        emit({"url": address.url}) if json else say(address.url)
        note("Whoever has this address can see and change the household. Ctrl-C closes the page.")
        if browser:
            in_thread(lambda: webbrowser.open(address.launch_url))
        else:
            tunnel = f"{address.port}:127.0.0.1:{address.port}"
            login = f"{getpass.getuser()}@{socket.gethostname()}"
            note(f"From another computer, first run there: ssh -N -L {tunnel} {login}")
        await stop.wait()
