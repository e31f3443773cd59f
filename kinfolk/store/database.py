"""The SQLite file: private, checked, migrated, and changed in whole transactions only."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlite_utils

from kinfolk.errors import DamagedStoreError, StoreError
from kinfolk.store.schema import APPLICATION_ID, MIGRATIONS, migrate

_BUSY_WAIT_S = 10
_PRAGMAS = (
    "foreign_keys = ON",
    # A write-ahead log would keep a forgotten name, and a temporary file would leave the home.
    "journal_mode = DELETE",
    "secure_delete = ON",
    "temp_store = MEMORY",
    # With a rollback journal, only this level makes a commit outlast a power cut.
    "synchronous = EXTRA",
)


class Database:
    """One connection, which any thread may use."""

    def __init__(self, path: Path, *, writable: bool = True) -> None:
        self.path = path
        self.writable = writable
        self._lock = threading.RLock()
        with self._explained():
            if writable and not path.exists():
                path.touch(mode=0o600)
            # A reader sees a home with no store yet as an empty one.
            location = path if writable or (path.exists() and path.stat().st_size) else ":memory:"
            connection = sqlite3.connect(location, _BUSY_WAIT_S, check_same_thread=False)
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
                    self._finish_erasing()
            except BaseException:
                connection.close()
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite_utils.Database]:
        with self._lock, self._explained(), self._db.atomic():
            yield self._db

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        with self._lock, self._explained():
            return list(self._db.query(sql, parameters))

    @contextmanager
    def erasing(self) -> Iterator[sqlite_utils.Database]:
        """A transaction after which the file is written afresh.

        SQLite zeroes the rows that it deletes, but not the copies that it left behind when it
        moved them between pages. If a crash or a full disk prevents this, the next opening does it.
        """
        with self.transaction() as db:
            yield db
            db.execute("INSERT OR REPLACE INTO state VALUES ('erasing', 'true')")
        self._finish_erasing()

    def serialize(self) -> bytes:
        """Return the whole file, unless it is damaged."""
        with self._lock, self._explained(), closing(sqlite3.connect(":memory:")) as copy:
            copy.deserialize(contents := self._db.conn.serialize())
            self._check(copy)
            return contents

    def replace_with(self, other: sqlite3.Connection) -> None:
        """Take on another database's contents, in one transaction."""
        with self._lock, self._explained():
            other.backup(self._db.conn)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _finish_erasing(self) -> None:
        with self._lock, suppress(sqlite3.OperationalError):
            if self._db.execute("SELECT 1 FROM state WHERE key = 'erasing'").fetchall():
                self._db.vacuum()
                self._db.execute("DELETE FROM state WHERE key = 'erasing'")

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
        (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise self._damaged(finding.splitlines()[-1])

    def _damaged(self, cause: str) -> StoreError:
        return DamagedStoreError(
            f"{self.path} is damaged ({cause}), and was left as it is. Bring back a backup with "
            "`kinfolk restore FILE`, or move the file away to start again."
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
