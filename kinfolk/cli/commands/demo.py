"""The command that shows Kinfolk to somebody with no camera."""

import functools
import os
import signal
from pathlib import Path

import typer

from kinfolk.cli.options import ModelsFolder
from kinfolk.cli.output import say
from kinfolk.home import Home

app = typer.Typer()


@app.command()
def demo(context: typer.Context, models: ModelsFolder = None) -> None:
    """Show enrollment, recognition, D-Bus and learning on a constructed household.

    It needs no camera or microphone, and leaves your own household alone.

    Example: kinfolk demo
    """
    from kinfolk.app import wiring
    from kinfolk.demo.cast import Cast
    from kinfolk.demo.playhouse import enter_playhouse
    from kinfolk.demo.studio import Studio
    from kinfolk.demo.tour import Tour
    from kinfolk.settings_file import load_settings

    for stop in signal.SIGTERM, signal.SIGHUP:  # So that the daemon and the bus are stopped too.
        signal.signal(stop, signal.default_int_handler)
    home = Home.find()
    named = models or os.environ.get("KINFOLK_MODELS")
    folder = Path(named) if named else load_settings(home.settings_file).models.folder
    kinfolk = functools.partial(
        context.obj.build_app(), obj=context.obj, prog_name="kinfolk", standalone_mode=False
    )
    with enter_playhouse(kinfolk, home.cache_folder, folder) as house:
        faces = wiring.load().face_detector
        Tour(house, Studio(Cast(home.cache_folder / "samples"), faces), say).give()
