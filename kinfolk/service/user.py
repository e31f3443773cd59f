"""The user service: this installation and this home, started at boot."""

import os
import pwd
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from string import Template

import platformdirs

from kinfolk.errors import BadInputError, RefusedError, UnavailableError
from kinfolk.home import Home
from kinfolk.service import machine, system
from kinfolk.service.machine import ACTIVATION, ALIAS, UNIT, run, succeeds, user_unit

_SYSTEMCTL = ("systemctl", "--user")


def install(home: Home) -> Iterator[str]:
    """Do it step by step, and say what a user needs to know of each."""
    if system.Places().unit.exists():
        raise RefusedError(
            "The system service is installed, and two would compete for the sensors. "
            "Remove it first: kinfolk service uninstall --system"
        )
    files = _files()
    machine.remove(_obsolete_files())
    if user_unit().exists():
        succeeds(*_SYSTEMCTL, "stop", UNIT)
    with machine.holding(home):
        machine.write_settings(home)
    machine.write(files)
    machine.link(_command(), _script())
    yield f"Wrote {user_unit()}. The settings are in {home.settings_file}."
    if str(_command().parent) not in os.get_exec_path():
        yield f"The command is {_command()}. Log in again, or add its folder to your PATH."
    account = pwd.getpwuid(os.getuid())
    yield from _join_device_groups(account)
    if not succeeds("loginctl", "enable-linger", account.pw_name):
        yield "To run while you are logged out, the service needs lingering."
        yield from _with_sudo("loginctl", "enable-linger", account.pw_name)
    try:
        run(*_SYSTEMCTL, "daemon-reload")
        run(*_SYSTEMCTL, "enable", "--now", UNIT)
    except UnavailableError as error:
        raise UnavailableError(
            f"The service is installed, but it did not start. {error}\n"
            "See why with: journalctl --user -u kinfolk"
        ) from None
    yield "Kinfolk is running, and will start with the machine. Try: kinfolk who"


def uninstall(home: Home) -> Iterator[str]:
    if not user_unit().exists():
        hint = " For the system service, add --system." * system.Places().unit.exists()
        yield f"No user service is installed.{hint}"
        return
    if not succeeds(*_SYSTEMCTL, "disable", "--now", UNIT):
        yield "systemd could not be told to stop it. If it runs, it does so until the next boot."
    machine.remove([*_files(), *_obsolete_files()])
    machine.unlink(_command(), _script())
    succeeds(*_SYSTEMCTL, "daemon-reload")
    yield f"Removed the service. The household is still in {home.data_folder}."
    yield "Other services may need lingering, so it is still on. To end it: loginctl disable-linger"


def _files() -> dict[Path, str]:
    unit = Template(machine.packaged(f"user/{UNIT}")).substitute(
        python=_quoted(sys.executable),
        environment=" ".join(map(_quoted, machine.chosen_folders())),
    )
    return machine.completions(platformdirs.user_data_path()) | {user_unit(): unit}


def _obsolete_files() -> list[Path]:
    activation = platformdirs.user_data_path() / "dbus-1/services" / ACTIVATION
    return [activation, user_unit().with_name(ALIAS)]


def _quoted(text: str) -> str:
    """Return one word of a unit file that stands for exactly this text."""
    if not text.isprintable():
        raise BadInputError(f"A service cannot use {text!r}. Choose a folder with a plainer name.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _join_device_groups(account: pwd.struct_passwd) -> Iterator[str]:
    groups = machine.missing_groups(account, ("video", "audio"))
    if groups and account.pw_uid != 0:
        yield "To use the sensors while you are logged out, you need the groups below and a reboot."
        yield from _with_sudo("usermod", "--append", "--groups", ",".join(groups), account.pw_name)


def _with_sudo(*command: str) -> Iterator[str]:
    yield f"Running: sudo {' '.join(command)}"
    if not succeeds("sudo", *command):
        yield "That failed. Ask an administrator to run it."


def _command() -> Path:
    return Path.home() / ".local/bin/kinfolk"


def _script() -> Path:
    return Path(sysconfig.get_path("scripts"), "kinfolk")
