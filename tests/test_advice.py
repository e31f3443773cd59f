"""Advice must work where it is read: most copies of Kinfolk have no checkout."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import kinfolk

PACKAGE = Path(kinfolk.__file__).parent
OF_A_CHECKOUT = re.compile(
    r"\./run\b|\b(scripts|docs|packaging|examples)/|install '?\.|\.venv|install '?kinfolk"
)
OF_A_MACHINE = re.compile(r"systemctl|journalctl|sudo |`kinfolk run|: kinfolk run|pipx? in")
EXCUSED = {
    "app/client.py": "only if a system unit is installed",
    "app/doctor/bus.py": "only if the system bus was asked for",
    "app/doctor/rounds.py": "only if a user unit is installed",
    "cli/commands/service.py": "it refuses in a container",
}
ALL_ADVICE = """
import sys
from kinfolk import installation as i
sys.prefix = sys.argv[1]
print(i.typed("who"), i.demo_command(), i.demo_without_hub(), sep="\\n")
for name, advice in vars(i).items():
    if name.startswith("how_to") and not advice.__code__.co_argcount:
        print(advice())
print(*map(i.how_to_add, ["devices", "lab", "home", "train"]), sep="\\n")
"""


def texts(file):
    """Yield what a user may be shown: the strings, and of the docstrings those of commands."""
    tree = ast.parse(file.read_text())
    is_help = file.is_relative_to(PACKAGE / "cli")
    notes = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr) and not is_help}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in notes:
            yield re.sub(r"Example: .*", "", node.value)


def test_only_the_module_that_knows_the_installation_gives_advice_that_depends_on_it():
    wrong = []
    for file in PACKAGE.rglob("*.py"):
        name = str(file.relative_to(PACKAGE))
        if name != "installation.py":
            anywhere = name not in EXCUSED and not name.startswith("service/")
            patterns = [OF_A_CHECKOUT, *[OF_A_MACHINE] * anywhere]
            wrong += [(name, t) for t in texts(file) if any(p.search(t) for p in patterns)]
    shipped = [*(PACKAGE / "service/packaging").rglob("*.*"), *PACKAGE.glob("blueprints/*")]
    wrong += [
        (file.name, *found)
        for file in shipped
        if (found := OF_A_CHECKOUT.findall(file.read_text()))
    ]
    assert wrong == []


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    """All the advice of a copy that lies outside the checkout."""
    site = tmp_path_factory.mktemp("site")
    (site / "kinfolk").mkdir()
    for name in ("__init__.py", "installation.py"):
        shutil.copy(PACKAGE / name, site / "kinfolk")

    def read(prefix=sys.prefix, **env):
        command = [sys.executable, "-c", ALL_ADVICE, prefix]
        env = os.environ | {"PYTHONPATH": str(site)} | env
        told = subprocess.run(
            command, env=env, cwd=site, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        assert not OF_A_CHECKOUT.search(told.replace(sys.executable, "python")), told
        return told.splitlines()

    return read


def test_an_installed_copy_names_an_extras_libraries_and_its_own_python(advice):
    home, train = (shlex.split(line) for line in advice()[-2:])
    assert home[:5] == ["Run:", sys.executable, "-m", "pip", "install"]
    assert [Requirement(each).name for each in home[5:]] == ["aiomqtt", "wyoming", "zeroconf"]
    wanted = [r for r in map(Requirement, train[5:]) if not r.marker or r.marker.evaluate()]
    assert sum(r.name.startswith("tensorflow") for r in wanted) == 1


def test_pipx_and_the_system_services_copy_get_their_own_way(advice, tmp_path):
    (tmp_path / "kinfolk").mkdir()
    (tmp_path / "kinfolk/pipx_metadata.json").touch()
    assert advice(tmp_path / "kinfolk")[-2].startswith("Run: pipx inject --force kinfolk 'aiomqtt")
    assert "`service install --system` again" in advice("/opt/kinfolk")[-2]


@pytest.mark.parametrize("app", [{}, {"SUPERVISOR_TOKEN": "token"}])
def test_a_container_is_told_of_no_systemd_sudo_or_pip(advice, app):
    told = advice(KINFOLK_CONTAINER="1", **app)
    assert [line for line in told if OF_A_MACHINE.search(line)] == []
    assert f"That is, restart the {'app' if app else 'container'}." in told
    assert any("group_add" in line for line in told) != bool(app)
