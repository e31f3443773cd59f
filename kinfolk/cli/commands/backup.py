"""The commands that move a household to another machine."""

import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.options import Json
from kinfolk.cli.output import emit, say
from kinfolk.errors import BadInputError, DamagedStoreError, RefusedError
from kinfolk.files import MediaFile, open_contents
from kinfolk.home import Home
from kinfolk.whole_file import write_whole

app = typer.Typer()


@app.command()
def backup(
    file: Path,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    json: Json = False,
) -> None:
    """Write the whole household to one file. It holds faces and voices, so keep it private.

    Example: kinfolk backup household.kinfolk
    """
    if file.exists() and not (force and file.is_file()):
        raise RefusedError(f"{file} exists. Choose another name, or add --force to replace a file.")
    if file.resolve() == Home.find().store_file.resolve():
        raise RefusedError(f"{file} is the store itself. Choose another name.")
    contents = Client().call("backup.backup")
    try:
        write_whole(file, contents)
    except OSError as error:
        raise BadInputError(f"{file} cannot be written: {error.strerror}.") from error
    text = f"Wrote {file}. It is not encrypted, and `forget` does not reach it."
    emit({"file": str(file), "bytes": len(contents)}) if json else say(text)


@app.command()
def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete whoever is enrolled here.")
    ] = False,
    json: Json = False,
) -> None:
    """Bring back a household from a backup.

    Example: kinfolk restore household.kinfolk
    """
    from kinfolk.store.backup import check_header

    files = [MediaFile(str(file), file)]
    with open_contents(files[0]) as contents:  # Here, or a daemon would be sent all of it first.
        check_header(contents, str(file))
    try:
        people = Client().call("backup.restore", files, replace=replace)
    except DamagedStoreError:
        _set_aside(Home.find(), files[0])
        people = Client().call("backup.restore", files)
    if json:
        for person in people:
            emit(person)
    else:
        say(f"Restored {', '.join(person['person'] for person in people) or 'an empty household'}.")


def _set_aside(home: Home, backup: MediaFile) -> None:
    """Make way for a good backup without overwriting the damaged store."""
    from kinfolk.household.lock import HomeLock
    from kinfolk.store.backup import check_backup

    with open_contents(backup) as contents:
        check_backup(contents.read(), backup.name)
    with closing(HomeLock(home)) as lock:
        if not (lock.try_take() and home.store_file.exists()):
            raise RefusedError("The store is damaged and in use. Stop Kinfolk, then restore again.")
        kept = home.store_file.with_suffix(f".damaged-{time.strftime('%Y%m%d-%H%M%S')}")
        home.store_file.rename(kept)
    note(f"The damaged store is now {kept}. `forget` does not reach it, so delete it in time.")
