"""The parts of the store, on one connection."""

import json
from pathlib import Path
from typing import Any

from kinfolk.store.database import Database
from kinfolk.store.history import History
from kinfolk.store.kept import Kept
from kinfolk.store.people import People
from kinfolk.store.samples import Samples
from kinfolk.store.tallies import Tallies


class Store:
    def __init__(self, path: Path, *, writable: bool = True) -> None:
        self.database = Database(path, writable=writable)
        self.people = People(self.database)
        self.samples = Samples(self.database)
        self.history = History(self.database)
        self.tallies = Tallies(self.database)
        self.kept = Kept(self.database)

    def recall(self, key: str) -> Any:
        """Return a small piece of the daemon's state, or None."""
        rows = self.database.rows("SELECT value FROM state WHERE key = ?", key)
        return json.loads(rows[0]["value"]) if rows else None

    def remember(self, key: str, value: object) -> None:
        if value != self.recall(key):
            with self.database.transaction() as db:
                db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))
