"""What installing either kind of service does to a machine: files, commands and groups."""

import grp
import os
import pwd
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.home import Home
from kinfolk.household.lock import HomeLock

PACKAGING = Path(__file__).with_name("packaging")
UNIT = "kinfolk.service"
BUS_NAME = "org.kinfolk.Identity1"
ACTIVATION, ALIAS = f"{BUS_NAME}.service", f"dbus-{BUS_NAME}.service"
"""Version 0.1.0 installed these, by which any question on D-Bus started a stopped service."""

_FOLDERS = ("KINFOLK_HOME", "KINFOLK_MODELS", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_COMPLETIONS = {
    "bash": "bash-completion/completions/kinfolk",
    "fish": "fish/vendor_completions.d/kinfolk.fish",
    "zsh": "zsh/site-functions/_kinfolk",
}


def run(*command: str | Path) -> None:
    """Raise UnavailableError, with what the command said, if it fails."""
    words = [str(word) for word in command]
    try:
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    except FileNotFoundError:
        raise UnavailableError(f"This machine has no `{words[0]}`.") from None
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()
        raise UnavailableError(f"`{shlex.join(words)}` failed: {said}") from None


def succeeds(*command: str | Path) -> bool:
    with suppress(UnavailableError):
        run(*command)
        return True
    return False


def chosen_folders() -> list[str]:
    """Return NAME=PATH for the folders set in this shell, which systemd and sudo would not see."""
    chosen = [name for name in _FOLDERS if os.environ.get(name)]
    return [f"{name}={Path(os.environ[name]).expanduser().absolute()}" for name in chosen]


def user_unit() -> Path:
    return platformdirs.user_config_path() / "systemd/user" / UNIT


def packaged(name: str) -> str:
    return (PACKAGING / name).read_text(encoding="utf-8")


def completions(share: Path) -> dict[Path, str]:
    return {
        share / place: get_completion_script(
            prog_name="kinfolk", complete_var="_KINFOLK_COMPLETE", shell=shell
        )
        for shell, place in _COMPLETIONS.items()
    }


def write(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def write_settings(home: Home, before: str = "", after: str = "") -> None:
    """Give a home with no settings the annotated ones, private because passwords will go there."""
    if not os.path.lexists(home.settings_file):
        home.settings_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.settings_file.touch(mode=0o600)
        write({home.settings_file: before + packaged("config.toml") + after})


def link(command: Path, target: Path) -> None:
    """Put a command on the PATH, unless a program that is not a link has its place."""
    if command.is_symlink() and command.resolve() != target.resolve():
        command.unlink()
    if not command.exists():
        command.parent.mkdir(parents=True, exist_ok=True)
        command.symlink_to(_way_to(target, command))


def unlink(command: Path, target: Path) -> None:
    if command.is_symlink() and command.readlink() == _way_to(target, command):
        command.unlink()


def _way_to(target: Path, command: Path) -> Path:
    """Relative, which tells it from the link that pipx or uv made and that must stay."""
    return Path(os.path.relpath(target, command.parent.resolve()))


def missing_groups(account: pwd.struct_passwd, names: Iterable[str]) -> list[str]:
    """Return those of the groups that exist and that the account is not in."""
    has = os.getgrouplist(account.pw_name, account.pw_gid)
    return [g.gr_name for g in grp.getgrall() if g.gr_name in names and g.gr_gid not in has]


@contextmanager
def holding(home: Home) -> Iterator[None]:
    """Keep everything else from writing to the home."""
    with closing(HomeLock(home)) as lock:
        if not lock.try_take():
            raise RefusedError(
                f"Kinfolk is running or busy in {home.data_folder}. Stop it, then try again."
            )
        yield
