"""The system service: its own account, a copy of Kinfolk in /opt, the household in /var/lib."""

import os
import pwd
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from kinfolk.errors import RefusedError, StoreError, UnavailableError
from kinfolk.home import SYSTEM_UNIT, Home
from kinfolk.service import machine, migrate_home, program
from kinfolk.service.machine import ACTIVATION, ALIAS, BUS_NAME, UNIT, run, succeeds
from kinfolk.service.migrate_home import Owner
from kinfolk.settings_file import load_settings

_GROUPS = "kinfolk,kinfolk-admin"


class Places:
    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root
        self.unit = root / SYSTEM_UNIT.relative_to("/")
        self.program = root / "opt/kinfolk"
        self.command = root / "usr/local/bin/kinfolk"
        self.home = Home.at(root / "var/lib/kinfolk")

    def files(self) -> dict[Path, str]:
        places: dict[str, str | Path] = {
            UNIT: self.unit,
            "sysusers.conf": "etc/sysusers.d/kinfolk.conf",
            "tmpfiles.conf": "etc/tmpfiles.d/kinfolk.conf",
            f"{BUS_NAME}.conf": f"etc/dbus-1/system.d/{BUS_NAME}.conf",
        }
        return machine.completions(self.root / "usr/local/share") | {
            self.root / place: machine.packaged(f"system/{name}") for name, place in places.items()
        }

    def obsolete_files(self) -> list[Path]:
        activation = self.root / "usr/local/share/dbus-1/system-services" / ACTIVATION
        return [activation, self.unit.with_name(ALIAS)]


def install(owner: Owner, places: Places) -> Iterator[str]:
    """Install or upgrade, and say what a user needs to know of each step."""
    if owner.user_unit.exists():
        raise RefusedError(
            "The user service is installed, and two would compete for the sensors. "
            "Remove it first, without sudo: kinfolk service uninstall"
        )
    python, service = program.system_python(), places.home
    settings_file = (service if service.settings_file.exists() else owner.home).settings_file
    settings = load_settings(settings_file)
    migrate_home.require_reachable(settings, settings_file)
    models = migrate_home.models_folder(settings, places.program / "models")
    files = places.files()
    with ExitStack() as held:
        if owner.home.store_file.exists():
            held.enter_context(machine.holding(owner.home))
        yield f"Copying Kinfolk and its libraries to {places.program}..."
        machine.remove(places.obsolete_files())
        _replace_program(places, python, models)
        machine.write(files)
        machine.link(places.command, places.program / "bin/kinfolk")
        run("systemd-sysusers", "kinfolk.conf")
        run("systemd-tmpfiles", "--create", "kinfolk.conf")
        moving = migrate_home.can_move(owner.home, service)
        try:
            migrate_home.carry(owner.home, service)
            run("chown", "-R", "-h", "kinfolk:kinfolk", service.data_folder)
            yield "Starting the service..."
            _start()
        except BaseException:
            if moving:  # A copy that stayed would go stale, and be taken for the real one.
                succeeds("systemctl", "disable", "--now", UNIT)
                service.classifiers_file.unlink(missing_ok=True)
                service.store_file.unlink(missing_ok=True)
            raise
        if moving:  # A second copy would keep the people whom the service is told to forget.
            owner.home.classifiers_file.unlink(missing_ok=True)
            owner.home.store_file.unlink()
            yield f"Moved the household to {service.data_folder}."
        elif migrate_home.has_people(owner.home):
            yield f"The service has a household already, so {owner.home.store_file} is not used."
    yield f"Kinfolk is running. Its settings are in {service.settings_file}."
    yield from _welcome(owner.account)


def uninstall(owner: Owner, places: Places) -> Iterator[str]:
    if not places.unit.exists():
        yield "No system service is installed."
        return
    service, files = places.home, places.files()
    succeeds("systemctl", "disable", "--now", UNIT)
    with machine.holding(service):
        if migrate_home.can_move(service, owner.home):
            try:
                migrate_home.carry_back(service, owner)
                yield f"Moved the household back to {owner.home.data_folder}."
            except StoreError as error:
                yield str(error)
        elif migrate_home.has_people(service):
            yield f"You have your own household, so this one stays in {service.data_folder}."
    machine.remove([*files, *places.obsolete_files()])
    machine.unlink(places.command, places.program / "bin/kinfolk")
    shutil.rmtree(places.program, ignore_errors=True)
    succeeds("systemctl", "daemon-reload")
    succeeds("systemctl", "reload", "dbus.service")
    yield f"Removed the service. Its account, its groups and {service.settings_file} remain."


def _replace_program(places: Places, python: Path, models: Path | None) -> None:
    """Stop the old one only once the new one is whole."""
    fresh = places.program.with_suffix(".new")
    shutil.rmtree(fresh, ignore_errors=True)
    try:
        program.copy_program(fresh, python)
        if models:
            migrate_home.copy_models(models, fresh / "models")
            machine.write({fresh / "environment": "KINFOLK_MODELS=/opt/kinfolk/models\n"})
        program.finish_program(fresh)
        succeeds("systemctl", "stop", UNIT)
        shutil.rmtree(places.program, ignore_errors=True)
        fresh.rename(places.program)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)


def _start() -> None:
    try:
        run("systemctl", "daemon-reload")
        succeeds("systemctl", "reload", "dbus.service")
        run("systemctl", "enable", UNIT)
        run("systemctl", "restart", UNIT)
    except UnavailableError as error:
        raise UnavailableError(
            f"The service did not start, and your household was not moved. {error}\n"
            "See why with: sudo journalctl -u kinfolk"
        ) from None


def _welcome(account: pwd.struct_passwd) -> Iterator[str]:
    if account.pw_uid != 0:
        run("usermod", "--append", "--groups", _GROUPS, account.pw_name)
        yield f"{account.pw_name} may ask and manage: with `kinfolk` now, on D-Bus after a login."
    yield "To let another account ask who is home: sudo usermod -aG kinfolk ACCOUNT"
    if os.environ.get("KINFOLK_HOME"):
        yield "Unset KINFOLK_HOME, or commands will not reach the service."
