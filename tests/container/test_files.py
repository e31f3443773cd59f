"""The app's files, against the Supervisor's schema (`apps/validate.py`) of late 2026."""

import re
import subprocess
from pathlib import Path, PurePath
from typing import Annotated, Literal

import yaml
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

import kinfolk
from kinfolk.home import Home
from kinfolk.settings import INGRESS_PORT

CHECKOUT = Path(__file__).parents[2]


class App(BaseModel):
    """The keys that Kinfolk uses. The Supervisor drops a misspelt one without a word."""

    model_config = ConfigDict(extra="forbid", strict=True)

    name: str
    version: str
    slug: str = Field(pattern=r"^[-_.A-Za-z0-9]+$")
    description: str
    arch: list[Literal["aarch64", "amd64"]]
    init: bool = True
    ingress: bool = False
    ingress_port: int = Field(default=8099, ge=0, le=65_535)
    ingress_stream: bool = False
    panel_icon: str = "mdi:puzzle"
    panel_admin: bool = True
    homeassistant_api: bool = False
    supervisor_api_tcp: bool
    services: list[Annotated[str, Field(pattern=r"^(mqtt|mysql):(provide|want|need)$")]]
    discovery: list[str]
    backup: Literal["hot", "cold"] = "hot"
    backup_exclude: list[str]


def read(name):
    return yaml.safe_load((CHECKOUT / name).read_text())


def test_the_app_agrees_with_the_schema_and_with_the_daemon():
    app = App(**read("config.yaml"))
    assert app.version == kinfolk.__version__
    assert sorted(app.arch) == ["aarch64", "amd64"]
    assert (app.ingress, app.ingress_stream, app.panel_admin) == (True, True, True)
    assert app.ingress_port == INGRESS_PORT
    assert (app.homeassistant_api, app.supervisor_api_tcp) == (True, True)
    assert (app.services, app.discovery) == (["mqtt:want"], ["wyoming"])


def test_the_supervisor_finds_a_repository_with_one_app():
    assert read("repository.yaml") == {"name": "Kinfolk"}
    listed = ["git", "-C", CHECKOUT, "ls-files"]
    files = subprocess.run(listed, capture_output=True, text=True, check=True).stdout.splitlines()
    found = [file for file in files if re.search(r"(^|/)(config|build)\.(ya?ml|json)$", file)]
    assert found == ["config.yaml"]
    assert {"Dockerfile", "DOCS.md", "icon.png"} <= set(files)
    with Image.open(CHECKOUT / "icon.png") as icon:
        assert icon.size == (128, 128)


def test_backups_leave_out_the_models_and_nothing_else():
    """The Supervisor matches each pattern with the path that it sees itself, from the right."""
    app = App(**read("config.yaml"))
    home = Home.at(Path(f"/data/apps/data/0a1b2c3d_{app.slug}"))
    paths = home.data_folder, home.cache_folder, home.store_file, home.settings_file
    paths += (home.classifiers_file,)
    left_out = [p for p in paths if any(map(PurePath(p).match, app.backup_exclude))]
    assert left_out == [home.cache_folder, home.classifiers_file]


def test_the_compose_example_has_one_volume_and_keeps_visitors_off_the_disk():
    service = read("compose.yaml")["services"]["kinfolk"]
    assert service["volumes"] == ["kinfolk:/data"]
    assert service["mem_limit"] == service["memswap_limit"]
    assert service["ulimits"] == {"core": 0}
