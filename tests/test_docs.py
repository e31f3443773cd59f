"""Keeps the docs true to the product."""

import re
from pathlib import Path

import pytest
import typer

from kinfolk.cli.main import build_app
from kinfolk.frontends.dbus import Identity
from kinfolk.settings import load_settings

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def commands(group=None, prefix=""):
    group = group or typer.main.get_command(build_app())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_every_command_is_documented_and_its_help_has_an_example():
    page = (CHECKOUT / "docs/commands.md").read_text()
    found = dict(commands())
    assert [name for name in found if not re.search(f"`{name}[` ]", page)] == []
    assert [name for name, c in found.items() if f"kinfolk {name}" not in c.help] == []


def test_every_member_of_the_dbus_interface_is_documented():
    page = (CHECKOUT / "docs/dbus.md").read_text()
    members = [name for name in vars(Identity) if name[0].isupper()]
    assert "WhoIsHere" in members
    assert [name for name in members if f"`{name}" not in page] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"{page.relative_to(CHECKOUT)})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_load(page, tmp_path):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    for settings in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        (path := tmp_path / "config.toml").write_text(settings)
        load_settings(path)
