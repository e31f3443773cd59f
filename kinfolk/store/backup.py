"""A backup is a copy of the store followed by its SHA-256, so that any damage shows."""

import hashlib
import sqlite3
from contextlib import closing, suppress

import sqlite_utils

from kinfolk.errors import BadInputError
from kinfolk.store.schema import APPLICATION_ID, MIGRATIONS, migrate
from kinfolk.store.store import Store

_HEADER = b"SQLite format 3\0"
_APPLICATION_ID_AT = slice(68, 72)
_VERSION_AT = slice(60, 64)
_DIGEST_BYTES = 32


def make_backup(store: Store) -> bytes:
    contents = store.database.serialize()
    return contents + hashlib.sha256(contents).digest()


def check_backup(backup: bytes, name: str) -> None:
    if not backup.startswith(_HEADER) or backup[_APPLICATION_ID_AT] != APPLICATION_ID.to_bytes(4):
        raise BadInputError(f"{name} is not a Kinfolk backup. `kinfolk backup FILE` makes one.")
    if hashlib.sha256(memoryview(backup)[:-_DIGEST_BYTES]).digest() != backup[-_DIGEST_BYTES:]:
        raise BadInputError(
            f"{name} is damaged, cut short, or not made by `kinfolk backup`. Nothing was restored."
        )
    if int.from_bytes(backup[_VERSION_AT]) > len(MIGRATIONS):
        raise BadInputError(f"{name} was made by a newer Kinfolk. Upgrade to restore it.")
    with closing(sqlite3.connect(":memory:")) as connection, suppress(sqlite3.DatabaseError):
        connection.deserialize(memoryview(backup)[:-_DIGEST_BYTES])
        if connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return
    raise BadInputError(f"{name} holds a damaged store. Nothing was restored.")


def restore_backup(store: Store, backup: bytes, name: str) -> None:
    """Replace the household. Whether the sensors are paused stays as it is on this machine."""
    check_backup(backup, name)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(memoryview(backup)[:-_DIGEST_BYTES])
        db = sqlite_utils.Database(connection, execute_plugins=False)
        migrate(db, int.from_bytes(backup[_VERSION_AT]))
        db.execute("DELETE FROM state WHERE key = 'pause'")
        db.table("state").insert_all(store.database.rows("SELECT * FROM state WHERE key = 'pause'"))
        store.database.replace_with(connection)
