"""What the daemon does first in a container, where nobody has set anything up for it."""

import time
from pathlib import Path

from kinfolk.app import wiring
from kinfolk.app.notices import note
from kinfolk.errors import UnavailableError
from kinfolk.home import Home
from kinfolk.installation import in_app
from kinfolk.service.machine import write_settings
from kinfolk.settings_file import load_settings

FIRST_RETRY_S, LAST_RETRY_S = 10, 600

_NO_ROOM = """\
## There is no room yet. Add one on the page, or remove this line and fill in [[rooms]] below.
rooms = []

"""
_FOR_THE_APP = """
## The broker and the login that Home Assistant gives its apps.
[mqtt]
host = "supervisor"

## The app's network holds only Home Assistant and the other apps.
[wyoming]
host = "0.0.0.0"
"""


def prepare(models: Path | None) -> None:
    """Seed the settings, and wait for the models: an exit would only start the container again."""
    home = Home.find()
    write_settings(home, _NO_ROOM, _FOR_THE_APP if in_app() else "")
    _wait_for(models)
    if not load_settings(home.settings_file).rooms:
        way = "in the sidebar" if in_app() else "by running `kinfolk ui --pair` in the container"
        note(f"There is no room yet. To add one, open Kinfolk's page {way}.")


def _wait_for(models: Path | None) -> None:
    wait_s = FIRST_RETRY_S
    while True:
        try:
            wiring.load(models)
            return
        except UnavailableError as error:
            note(f"{error.plain}\nKinfolk cannot start yet, and tries again in {wait_s} s.")
        time.sleep(wait_s)
        wait_s = min(2 * wait_s, LAST_RETRY_S)
