"""The commands that make Kinfolk a systemd service."""

import os
import shutil
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from kinfolk.app.notices import note
from kinfolk.cli.options import ModelsFolder
from kinfolk.cli.output import say
from kinfolk.errors import DeniedError, RefusedError, needs_extra
from kinfolk.home import Home
from kinfolk.installation import in_container

service = typer.Typer(
    help="Run Kinfolk all day, from boot.\n\nExample: kinfolk service install", no_args_is_help=True
)
app = typer.Typer()
app.add_typer(service, name="service")

System = Annotated[
    bool, typer.Option("--system", help="A system service under its own account, not a user's.")
]


@service.command()
def install(system: System = False, models: ModelsFolder = None) -> None:
    """Install and start the service, with your household, settings and models. Again: upgrade it.

    Example: kinfolk service install --system
    """
    if in_container():
        raise RefusedError("A container needs no service: its restart policy starts it at boot.")
    with needs_extra("devices", "A service"):
        import systemd.daemon  # noqa: F401 - without it, systemd would wait in vain for the daemon
    if models is not None:
        os.environ["KINFOLK_MODELS"] = str(models.absolute())
    if system:
        _become_root("install", "add an account, and write to /opt, /etc, /usr/local and /var/lib")
        from kinfolk.service import migrate_home
        from kinfolk.service import system as system_service

        _tell(system_service.install(migrate_home.Owner.find(), system_service.Places()))
    else:
        from kinfolk.app import wiring
        from kinfolk.service import user

        wiring.load()  # Mistakes in the settings or the models show here, not in the journal.
        _tell(user.install(Home.find()))


@service.command()
def uninstall(system: System = False) -> None:
    """Stop and remove the service. The household is kept.

    Example: kinfolk service uninstall
    """
    from kinfolk.service import migrate_home, user
    from kinfolk.service import system as system_service

    if system:
        _become_root("uninstall", "remove the service's files, and give your household back")
        _tell(system_service.uninstall(migrate_home.Owner.find(), system_service.Places()))
    else:
        _tell(user.uninstall(Home.find()))


def _tell(steps: Iterable[str]) -> None:
    for step in steps:
        say(step)


def _become_root(action: str, purpose: str) -> None:
    """Return only as root. Anyone else's process becomes the same command under sudo."""
    from kinfolk.service.machine import chosen_folders

    if os.geteuid() == 0:
        os.umask(0o022)  # The service's account must be able to read the program.
        sys.dont_write_bytecode = True  # Or root's files would end up in a user's checkout.
        return
    if not (sudo := shutil.which("sudo")):
        raise DeniedError(f"Only root can {action} the system service, and there is no sudo.")
    note(f"Using sudo to {purpose}.")
    kinfolk = [sys.executable, "-B", "-P", "-m", "kinfolk", "service", action, "--system"]
    os.execv(sudo, ["sudo", "env", *chosen_folders(), *kinfolk])
