"""Carries a household, its settings and its models between a user and the system service."""

import os
import pwd
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from kinfolk.errors import BadInputError, StoreError
from kinfolk.home import Home
from kinfolk.service import machine
from kinfolk.service.program import is_hidden
from kinfolk.settings import Settings
from kinfolk.settings_file import secrets_in
from kinfolk.sources.live.addresses import SourceKind, describe, kind_of
from kinfolk.store.store import Store
from kinfolk.words import Modality

_MODEL_SUFFIXES = (".onnx", ".pt", ".t7")
_CACHED_MODELS = ("models", "networks")


@dataclass(frozen=True)
class Owner:
    """The person who is installing, which under sudo is not the account that the process has."""

    account: pwd.struct_passwd
    home: Home
    user_unit: Path

    @classmethod
    def find(cls) -> "Owner":
        account = pwd.getpwuid(os.getuid())
        if account.pw_uid == 0 and os.environ.get("SUDO_UID") and not _is_roots_own():
            account = pwd.getpwuid(int(os.environ["SUDO_UID"]))
            os.environ["HOME"] = account.pw_dir
        return cls(account, Home.find(), machine.user_unit())


def _is_roots_own() -> bool:
    """Someone who works in a root shell has enrolled the household there."""
    home = Home.find()
    return has_people(home) and home.store_file.stat().st_uid == 0


def require_reachable(settings: Settings, settings_file: Path) -> None:
    mqtt, page, secrets = settings.mqtt, settings.page, secrets_in(settings_file)
    if variables := [name for kind, name in secrets if kind == "env"]:
        raise BadInputError(
            f"{settings_file} names the variable {variables[0]}, which the system service cannot "
            'read. Keep that secret in a file, as in { file = "/etc/kinfolk/secret" }.'
        )
    keys = mqtt.ca_file, mqtt.cert_file, mqtt.key_file, page.cert_file, page.key_file
    sources = [source for room in settings.rooms for source in (room.camera, room.microphone)]
    played = [s for s in sources if s and kind_of(s, Modality.VOICE) is SourceKind.FILE]
    for file in filter(None, (*played, *keys, *(name for _, name in secrets))):
        if not Path(file).is_absolute() or is_hidden(Path(file)):
            raise BadInputError(
                f"{settings_file} names {describe(str(file))}, which the system service cannot "
                "read. Move it to a folder such as /etc/kinfolk, and give its full path."
            )


def models_folder(settings: Settings, installed: Path) -> Path | None:
    """Return the folder of models to take along, or None if they are downloaded."""
    if chosen := os.environ.get("KINFOLK_MODELS"):
        return Path(chosen)
    folder = settings.models.folder and settings.models.folder.expanduser()
    return installed if installed.is_dir() and not (folder and folder.is_dir()) else folder


def copy_models(folder: Path, target: Path) -> None:
    """Copy nothing else, since the folder may be somebody's downloads."""
    target.mkdir()
    for file in folder.iterdir():
        if file.suffix in _MODEL_SUFFIXES:
            shutil.copyfile(file, target / file.name)


def has_people(home: Home) -> bool:
    """Any command leaves an empty store behind, which is no household. A damaged one may be."""
    try:
        store = Store(home.store_file, writable=False)
        with closing(store.database):
            return bool(store.people.all())
    except StoreError:
        return True


def can_move(source: Home, target: Home) -> bool:
    if not target.store_file.exists():
        return source.store_file.exists()
    return has_people(source) and not has_people(target)


def carry(source: Home, target: Home) -> None:
    """Copy what the target does not have yet."""
    target.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    target.settings_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if can_move(source, target):
        _copy_store(source.store_file, target.store_file)
    if source.settings_file.exists() and not os.path.lexists(target.settings_file):
        target.settings_file.touch(mode=0o600)
        shutil.copyfile(source.settings_file, target.settings_file)
    machine.write_settings(target)
    for part in _CACHED_MODELS:
        if (source.cache_folder / part).is_dir() and not (target.cache_folder / part).exists():
            shutil.copytree(source.cache_folder / part, target.cache_folder / part)


def carry_back(service: Home, owner: Owner) -> None:
    home = owner.home
    folders = (home.data_folder, home.settings_folder, home.cache_folder)
    new = [path for folder in folders for path in (folder, *folder.parents) if not path.exists()]
    carry(service, home)
    ids = f"{owner.account.pw_uid}:{owner.account.pw_gid}"
    machine.run("chown", "-h", ids, home.store_file, home.settings_file, *filter(Path.exists, new))
    for part in filter(Path.exists, (home.cache_folder / part for part in _CACHED_MODELS)):
        machine.run("chown", "-R", "-h", ids, part)
    service.classifiers_file.unlink(missing_ok=True)
    service.store_file.unlink()


def _copy_store(source: Path, target: Path) -> None:
    """Through SQLite, which undoes a change that a crash left half made, and syncs the copy."""
    partial = target.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(partial)) as new:
            old.backup(new)
        partial.rename(target)
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{source} cannot be copied: {error}. It was left as it is.") from error
    finally:
        partial.unlink(missing_ok=True)
