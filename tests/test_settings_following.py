"""What a running daemon makes of a changed `config.toml`."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from kinfolk.app.overrides import Overrides
from kinfolk.app.services import require_usable
from kinfolk.daemon.settings_keeper import SettingsKeeper
from kinfolk.errors import BadInputError, UnavailableError
from kinfolk.frontends.web.service import listen
from kinfolk.settings_file import parse_settings
from tests.support.servers import free_port

HALL = '[[rooms]]\nname = "hall"\ncamera = "/dev/video0"\nmicrophone = "default"\n'
DEN = '[[rooms]]\nname = "den"\ncamera = "/dev/video2"\n'


def parsed(text):
    return parse_settings(text, Path("config.toml"))


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        (HALL, "# [[rooms]]\n[learning]\n", r"write rooms = \[\]"),
        ("rooms = []", "# rooms = []", r"write rooms = \[\]"),
        (HALL, " \n", "missing or empty"),
        ("[learning]\nenabled = false", "", "missing or empty"),
    ],
)
def test_a_file_that_has_lost_its_lines_switches_nothing_on(tmp_path, before, after, cause):
    (path := tmp_path / "config.toml").write_text(after)
    household = SimpleNamespace(settings=(running := parsed(before)))
    keeper = SettingsKeeper(path, household)
    with pytest.raises(BadInputError, match=cause):
        keeper.follow()
    with pytest.raises(BadInputError, match=cause), keeper.editing():
        pass
    assert household.settings is running


@pytest.mark.parametrize(
    ("after", "options"),
    [
        (DEN + HALL, ["--room=hall", "--microphone=none"]),
        (DEN + HALL.replace("hall", "Hall"), ["--room=Hall", "--microphone=none"]),
        (HALL.replace("hall", "porch") + DEN, ["--room=porch", "--microphone=none"]),
        ((DEN + HALL).replace('name = "', 'name = "-'), ["--room=-hall", "--microphone=none"]),
        (HALL.replace("default", "USB") + DEN, ["--room=hall"]),
        (DEN, []),
    ],
)
def test_a_microphone_that_was_switched_off_stays_so_until_another_is_named(after, options):
    overrides = Overrides("", None, "none", None)
    assert overrides.after(parsed(HALL + DEN), parsed(after)).options == options


def test_another_host_for_the_page_is_tried_while_the_old_one_still_serves():
    page = f"[page]\nnetwork = true\nport = {free_port()}\n"
    old = parsed(f'{page}host = "127.0.0.1"')
    with listen(old.page):
        require_usable(old, parsed(f'{page}host = "127.0.0.1"\nname = "home.lan"'))
        with pytest.raises(UnavailableError, match="cannot listen on"):
            require_usable(old, parsed(f'{page}host = "192.0.2.77"'))
