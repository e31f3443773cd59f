"""The SQLite file: private, checked, migrated, and changed in whole transactions only."""

import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import sqlite_utils

from kinfolk.errors import DamagedStoreError, StoreError
from kinfolk.store.schema import APPLICATION_ID, MIGRATIONS, migrate

_BUSY_WAIT_S = 10
_NOTE_ERASING = "INSERT OR REPLACE INTO state VALUES ('erasing', 'true')"
_PRAGMAS = (
    "foreign_keys = ON",
    # A write-ahead log would keep a forgotten name, and a temporary file would leave the home.
    "journal_mode = DELETE",
    "secure_delete = ON",
    "temp_store = MEMORY",
    "cache_size = -256",  # In kB. The kernel caches the file already.
    # With a rollback journal, only this level makes a commit outlast a power cut.
    "synchronous = EXTRA",
)


class UnfinishedErasureError(StoreError):
    """The deletion is committed. Only the rewriting of the file that follows it has failed."""


class Database:
    """One connection, which any thread may use."""

    def __init__(self, path: Path, *, writable: bool = True) -> None:
        self.path = path
        self.writable = writable
        self._lock = threading.RLock()
        self._has_erased = False
        with self._explained():
            if writable and not path.exists():
                path.touch(mode=0o600)
            connection = _connect(path) if writable else _connect_to_read(path)
            self._db = sqlite_utils.Database(connection, execute_plugins=False)
            try:
                version = self._version()
                if writable:
                    self._check(connection)
                    path.chmod(0o600)
                for pragma in _PRAGMAS:
                    self._db.execute(f"PRAGMA {pragma}")
                migrate(self._db, version)
                if writable:
                    with suppress(UnfinishedErasureError):
                        self.finish_erasing()
            except BaseException:
                connection.close()
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite_utils.Database]:
        with self._lock, self._explained():
            if outermost := not self._db.conn.in_transaction:
                self._has_erased = False
            with self._db.atomic():
                yield self._db
            if outermost and self._has_erased:
                self.finish_erasing()

    def execute(self, sql: str, *parameters: object) -> None:
        with self.transaction() as db:
            db.execute(sql, parameters)

    def insert(self, table: str, row: dict[str, Any]) -> int:
        """Return the row's id."""
        with self.transaction() as db:
            return cast(int, db.table(table).insert(row).last_rowid)

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        with self._lock, self._explained():
            return list(self._db.query(sql, parameters))

    @contextmanager
    def erasing(self) -> Iterator[sqlite_utils.Database]:
        """A transaction after which the file is written afresh.

        SQLite zeroes the rows that it deletes, but not the copies that it left behind when it
        moved them between pages. If a full disk prevents the rewrite, UnfinishedErasureError is
        raised after the commit. Then, as after a crash, `finish_erasing` still has it to do.
        """
        with self.transaction() as db:
            yield db
            db.execute(_NOTE_ERASING)
            self._has_erased = True

    def finish_erasing(self) -> None:
        """Write the file afresh, if that is still due. Each opening for writing tries it."""
        with self._lock, self._explained():
            if not self._db.execute("SELECT 1 FROM state WHERE key = 'erasing'").fetchall():
                return
            try:
                self._db.vacuum()
                self._db.execute("DELETE FROM state WHERE key = 'erasing'")
            except sqlite3.OperationalError as error:
                raise UnfinishedErasureError(
                    f"The person is deleted, but {self.path} could not be written afresh "
                    f"({error}), so stray copies of their name, pictures or voice may be left in "
                    "it. Once there is room to write, Kinfolk clears them by itself: within ten "
                    "minutes while it runs, or else when it is next used."
                ) from error

    def serialize(self) -> bytes:
        """Return the whole file, unless it is damaged."""
        with self._lock, self._explained(), closing(sqlite3.connect(":memory:")) as copy:
            copy.deserialize(contents := self._db.conn.serialize())
            self._check(copy)
            return contents

    def replace_with(self, other: sqlite3.Connection) -> None:
        """Take on another database's contents, in one transaction that overwrites every page.

        SQLite shortens a file only after the commit, so a crash would leave the old tail. The other
        is therefore padded with empty pages, which the rewrite that follows takes off again.
        """
        with self._lock, self._explained():
            (used_bytes,) = other.execute(
                "SELECT (page_count - freelist_count) * page_size"
                " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            ).fetchone()
            lacking = max(self.path.stat().st_size - used_bytes, 0)
            other.executescript(
                f"CREATE TABLE padding AS SELECT zeroblob({lacking});"
                f"DROP TABLE padding; {_NOTE_ERASING}"
            )
            other.backup(self._db.conn)
            with suppress(UnfinishedErasureError):  # Nothing old is left: only its size.
                self.finish_erasing()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _version(self) -> int:
        application, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise self._damaged("it is not a Kinfolk store")
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path} was written by a newer Kinfolk. Upgrade to open it.")
        return int(version)

    def _check(self, connection: sqlite3.Connection) -> None:
        (fault,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if fault != "ok":
            raise self._damaged(fault.splitlines()[-1])

    def _damaged(self, cause: str) -> StoreError:
        return DamagedStoreError(
            f"{self.path} is damaged ({cause}), and was left as it is.",
            "Bring back a backup with `kinfolk restore FILE`, or move the file away to start "
            "again.",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self.path} cannot be opened: {error.strerror}.") from error
        except sqlite3.DatabaseError as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    raise self._damaged(str(error)) from error
                case sqlite3.SQLITE_FULL:
                    cause = "the disk is full. Free some space and try again"
                case _:
                    cause = str(error)
            raise StoreError(f"{self.path} cannot be used: {cause}. Nothing changed.") from error


@dataclass(frozen=True)
class Tables:
    """A part of the store."""

    _database: Database


def _connect(location: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(location, timeout=_BUSY_WAIT_S, check_same_thread=False)


def _connect_to_read(path: Path) -> sqlite3.Connection:
    """Give the file itself, or a copy in memory if it must be changed before it can be read."""
    if not (path.exists() and path.stat().st_size):
        return _connect(":memory:")  # A home with no store yet is an empty one.
    with ExitStack() as opened:
        connection = opened.enter_context(closing(_connect(path)))
        try:
            if connection.execute("PRAGMA user_version").fetchone()[0] >= len(MIGRATIONS):
                opened.pop_all()
                return connection
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
            # The disk turned read-only in the middle of a change, which a copy can roll back.
            folder = opened.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
            for name in (path.name, f"{path.name}-journal"):
                shutil.copyfile(path.with_name(name), Path(folder, name))
            connection = opened.enter_context(closing(_connect(Path(folder, path.name))))
        connection.backup(copy := _connect(":memory:"))
        return copy
