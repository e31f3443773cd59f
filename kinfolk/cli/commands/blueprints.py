"""The command that gives Home Assistant the blueprints."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.cli.output import say
from kinfolk.frontends.blueprint_files import blueprints as shipped

app = typer.Typer()


@app.command()
def blueprints(
    folder: Annotated[
        Path, typer.Argument(help="Home Assistant's folder, which has configuration.yaml.")
    ],
) -> None:
    """Write the blueprints for Home Assistant into its folder, or into any other to copy from.

    Example: kinfolk blueprints /srv/homeassistant
    """
    for place, text in shipped().items():
        file = folder / "blueprints/automation" / place
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        say(f"Wrote {file}.")
