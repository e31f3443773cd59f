"""Kinfolk as people install it, doing its main job far from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import samples
from tests.support.rtsp import Rtsp
from tests.support.servers import wait_for
from tests.support.tls import Tls

CHECKOUT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
PINS = CHECKOUT / "constraints.txt"


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def assert_enrolls_and_identifies(program, kinfolk, folder, **env):
    options = {"cwd": folder, "env": os.environ | kinfolk.env | env}
    member = samples.enrollment("Ben")
    output(program, "enroll", "Ben", member / "photo-1.jpg", samples.recording("Ben", 1), **options)
    files = samples.photo("Ben"), samples.recording("Ben"), samples.photo("Finn")
    lines = output(program, "identify", "--json", *files, **options).splitlines()
    assert [json.loads(line)["person"] for line in lines] == ["Ben", "Ben", None]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An installed wheel. It borrows this environment's libraries, to be quick."""
    folder = tmp_path_factory.mktemp("wheel")
    output(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    site = folder / "site"
    output(*PIP, "install", "--no-deps", "--no-index", "--target", site, *folder.glob("*.whl"))
    return site


def python_examples():
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL)


def test_wheel_enrolls_and_identifies_and_runs_the_example_of_the_docs(site, kinfolk, tmp_path):
    found = [sys.executable, "-c", "import kinfolk; print(kinfolk.__file__)"]
    assert Path(output(*found, cwd=tmp_path, env={"PYTHONPATH": str(site)})).is_relative_to(site)
    assert_enrolls_and_identifies(site / "bin/kinfolk", kinfolk, tmp_path, PYTHONPATH=str(site))

    kinfolk.home.store_file.unlink()
    (tmp_path / "ada").mkdir()
    for file in samples.photo("Ada", 1), samples.recording("Ada", 1):
        shutil.copy(file, tmp_path / "ada")
    shutil.copy(samples.photo("Ada"), tmp_path / "door.jpg")
    shutil.copy(samples.recording("Ada"), tmp_path / "hello.wav")
    example, env = python_examples()[0], os.environ | kinfolk.env | {"PYTHONPATH": str(site)}
    printed = output(sys.executable, "-c", example, cwd=tmp_path, env=env, stderr=subprocess.STDOUT)
    assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", example)


@pytest.mark.slow
def test_the_wheel_gives_a_strict_type_checker_the_interface(site, tmp_path):
    mistakes = "from kinfolk import Kinfolk, Typo\nKinfolk().identify(3)\nKinfolk().who()[0].nam\n"
    for number, script in enumerate([mistakes, *python_examples()]):
        (tmp_path / f"script{number}.py").write_text(script)
    check = [sys.executable, "-m", "mypy", "--strict", "--disable-error-code=import-untyped", "."]
    env = os.environ | {"PYTHONPATH": str(site)}
    told = subprocess.run(check, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    assert re.findall(r"(\S+): error", told) == [f"script0.py:{line}" for line in (1, 2, 3)], told


@pytest.mark.slow
def test_install_from_git_needs_only_wheels_and_no_extra(kinfolk, tmp_path):
    venv = tmp_path / "venv"
    output(sys.executable, "-m", "venv", "--without-pip", venv)
    install = [*PIP, "--python", venv / "bin/python", "install", "--only-binary=:all:"]
    output(*install, "--no-compile", f"git+{CHECKOUT.as_uri()}")
    assert_enrolls_and_identifies(venv / "bin/kinfolk", kinfolk, tmp_path)


@pytest.fixture(scope="module")
def newest_python(tmp_path_factory):
    """conda-forge's newest Python, or the one before it until onnxruntime has a wheel for that."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")

    def create(wanted):
        folder = tmp_path_factory.mktemp("conda") / "python"
        output("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", wanted)
        return folder / "bin/python"

    python = create("python")
    trial = ["install", "--dry-run", "--no-deps", "--only-binary=:all:", "onnxruntime"]
    if subprocess.run([*PIP, "--python", python, *trial]).returncode:
        minor = output(python, "-c", "import sys; print(sys.version_info.minor)")
        python = create(f"python=3.{int(minor) - 1}")
    return python


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_newest_python_and_libraries_enroll_and_name_a_person_live(
    newest_python, origin, kinfolk, tmp_path, monkeypatch
):
    package = f"git+{CHECKOUT.as_uri()}"
    if origin == "wheel":
        output(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
        (package,) = tmp_path.glob("*.whl")
    monkeypatch.delenv("PIP_CONSTRAINT", raising=False)
    monkeypatch.chdir(tmp_path)
    output(newest_python, "-m", "venv", "--without-pip", "venv")
    output(*PIP, "--python", "venv/bin/python", "install", "--no-compile", package)
    print(output(newest_python, "--version"), output(*PIP[:3], "--python", "venv", "freeze"))
    kinfolk.command = [tmp_path / "venv/bin/kinfolk"]
    kinfolk.home.cache_folder.unlink()  # So that these libraries convert the models too.

    def here():
        told = output(*kinfolk.command, "who", "--json", env=os.environ | kinfolk.env)
        return [json.loads(line)["person"] for line in told.splitlines()]

    assert kinfolk.spawn("enroll", "Ben", samples.video("Ben", 1, seconds=8)).wait() == 0
    with (
        Rtsp.playing(samples.video("Ben", seconds=8), password="secret") as camera,
        Tls(camera.url, tmp_path) as tls,
        kinfolk.daemon("--camera", tls.url, "--microphone", tls.url),
    ):
        wait_for(lambda: "Ben" in here(), "Ben's name", 120)


@pytest.mark.slow
def test_fresh_clone_sets_itself_up_and_gives_the_demo(tmp_path):
    clone = tmp_path / "my clone"
    output("git", "clone", "--quiet", CHECKOUT, clone)
    assert "Everything happened as it should" in output(clone / "scripts/test", "demo")
    assert output("git", "-C", clone, "status", "--porcelain") == ""


def test_every_dependency_has_a_pin_that_it_allows():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    lines = (line.split(";")[0].strip() for line in PINS.read_text().splitlines())
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for group in project["dependencies"], *project["optional-dependencies"].values():
        for wanted in map(Requirement, group):
            pin = pins.get(canonicalize_name(wanted.name))
            assert pin and pin in wanted.specifier, f"{wanted}: run scripts/pin"  # noqa: PT018
