import os
import pwd
import subprocess
import sysconfig

import pytest

from kinfolk.service import machine
from kinfolk.settings import Settings
from kinfolk.settings_file import load_settings
from tests.support.command import Kinfolk


@pytest.fixture
def kinfolk(tmp_path, commands):
    return Kinfolk(tmp_path / 'a 100% "odd" $home')


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_installing_starts_a_valid_unit_on_this_home_and_these_models(kinfolk, commands, tmp_path):
    kinfolk("service", "install")
    unit = tmp_path / "ada/.config/systemd/user/kinfolk.service"
    verified = subprocess.run(
        ["systemd-analyze", "verify", "--recursive-errors=no", unit],
        env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"},
        capture_output=True,
        text=True,
    )
    assert verified.returncode == 0
    for name in ("KINFOLK_HOME", "KINFOLK_MODELS"):
        assert f"Environment: {name}={kinfolk.env[name]}\n" in verified.stdout
    assert f"loginctl enable-linger {pwd.getpwuid(os.getuid()).pw_name}" in commands.lines
    assert commands.lines[-1] == "systemctl --user enable --now kinfolk.service"
    assert load_settings(kinfolk.home.settings_file) == Settings()
    assert kinfolk.home.settings_file.stat().st_mode & 0o777 == 0o600


def test_the_installed_command_completes_in_bash(kinfolk, tmp_path):
    kinfolk("service", "install")
    script = """
        PATH=~/.local/bin:$PATH; . ~/.local/share/bash-completion/completions/kinfolk
        COMP_WORDS=(kinfolk doc) COMP_CWORD=1; _kinfolk_completion kinfolk; echo "${COMPREPLY[@]}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True) == "doctor\n"


def test_uninstalling_removes_what_was_installed_and_nothing_else(kinfolk, commands, tmp_path):
    kinfolk.configure("[presence]\nleave_after_s = 5\n")
    kinfolk("service", "install")
    kinfolk("service", "install")
    assert ".config/systemd/user/kinfolk.service" in files_in(tmp_path / "ada")
    kinfolk("service", "uninstall")
    assert "systemctl --user disable --now kinfolk.service" in commands.lines
    assert files_in(tmp_path / "ada") == set()
    assert load_settings(kinfolk.home.settings_file).presence.leave_after_s == 5
    assert "No user service" in kinfolk("service", "uninstall").out


def test_a_command_that_pipx_put_on_the_path_survives(kinfolk, tmp_path):
    command = tmp_path / "ada/.local/bin/kinfolk"
    command.parent.mkdir(parents=True)
    command.symlink_to(f"{sysconfig.get_path('scripts')}/kinfolk")
    kinfolk("service", "install")
    kinfolk("service", "uninstall")
    assert command.exists()


def test_missing_groups_and_lingering_are_seen_to_through_sudo(kinfolk, commands, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: pwd.getpwnam("nobody").pw_uid)
    commands.fail("loginctl")
    said = kinfolk("service", "install").out
    for command in (
        "usermod --append --groups audio,video nobody",
        "loginctl enable-linger nobody",
    ):
        assert f"sudo {command}" in commands.lines
        assert f"sudo {command}" in said


def test_a_service_that_does_not_start_is_reported(kinfolk, commands):
    commands.fail("systemctl")
    failure = kinfolk("service", "install", status=1).err
    assert "it broke" in failure
    assert "journalctl" in failure


def test_nothing_is_installed_on_bad_settings_or_beside_a_daemon(kinfolk, commands, tmp_path):
    with machine.holding(kinfolk.home):
        assert "Stop it" in kinfolk("service", "install", status=1).err
    kinfolk.configure("[presense]")
    assert "presence" in kinfolk("service", "install", status=1).err
    assert not commands.lines
    assert files_in(tmp_path / "ada") == set()


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_nothing_is_left_by_which_dbus_could_start_a_stopped_service(kinfolk, tmp_path, action):
    kinfolk("service", "install")
    unit = tmp_path / "ada/.config/systemd/user/kinfolk.service"
    assert "Alias=" not in unit.read_text()
    machine.write({tmp_path / "ada/.local/share/dbus-1/services/org.kinfolk.Identity1.service": ""})
    unit.with_name("dbus-org.kinfolk.Identity1.service").symlink_to(unit)
    kinfolk("service", action)
    assert not list((tmp_path / "ada").rglob("*Identity1.service"))
