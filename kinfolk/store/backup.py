"""A backup is a copy of the store followed by its SHA-256, so that any damage shows."""

import hashlib
import io
import json
import os
import sqlite3
from contextlib import closing, suppress
from typing import BinaryIO

import sqlite_utils

from kinfolk.errors import BadInputError
from kinfolk.store import mqtt_record
from kinfolk.store.schema import APPLICATION_ID, MIGRATIONS, migrate
from kinfolk.store.store import Store

_HEADER = b"SQLite format 3\0"
_HEADER_BYTES = 100
_PAGE_SIZE_AT = slice(16, 18)
_PAGE_COUNT_AT = slice(28, 32)
_APPLICATION_ID_AT = slice(68, 72)
_VERSION_AT = slice(60, 64)
_DIGEST_BYTES = 32


def make_backup(store: Store) -> bytes:
    contents = store.database.serialize()
    return contents + hashlib.sha256(contents).digest()


def check_header(backup: BinaryIO, name: str) -> None:
    """Refuse what is no backup by its first bytes and its size, before it is read into memory."""
    size = backup.seek(0, os.SEEK_END)
    backup.seek(0)
    header = backup.read(_HEADER_BYTES)
    backup.seek(0)
    if not header.startswith(_HEADER) or header[_APPLICATION_ID_AT] != APPLICATION_ID.to_bytes(4):
        raise BadInputError(f"{name} is not a Kinfolk backup.", "`kinfolk backup FILE` makes one.")
    store_bytes = int.from_bytes(header[_PAGE_SIZE_AT]) * int.from_bytes(header[_PAGE_COUNT_AT])
    if size != store_bytes + _DIGEST_BYTES:
        raise _damaged(name)


def check_backup(backup: bytes, name: str) -> None:
    check_header(io.BytesIO(backup), name)
    if hashlib.sha256(memoryview(backup)[:-_DIGEST_BYTES]).digest() != backup[-_DIGEST_BYTES:]:
        raise _damaged(name)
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
        rows = db.execute("SELECT value FROM state WHERE key = ?", (mqtt_record.KEY,)).fetchall()
        restored = json.loads(rows[0][0]) if rows else None
        if record := mqtt_record.merged(restored, store.recall(mqtt_record.KEY)):
            db.table("state").insert(
                {"key": mqtt_record.KEY, "value": json.dumps(record)}, replace=True
            )
        store.database.replace_with(connection)


def _damaged(name: str) -> BadInputError:
    return BadInputError(
        f"{name} is damaged, cut short, or not made by `kinfolk backup`. Nothing was restored."
    )
