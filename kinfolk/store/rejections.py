"""The embeddings of which a user said that they are not some member."""

from collections.abc import Iterable
from dataclasses import dataclass

from kinfolk.store.database import Tables
from kinfolk.store.media import from_blob, to_blob
from kinfolk.values import Rejection
from kinfolk.words import Modality


@dataclass(frozen=True, eq=False)
class StoredRejection:
    id: int
    change_id: int | None
    model: str
    """No picture or sound is kept, so it applies under this model only."""
    rejection: Rejection


class Rejections(Tables):
    def all(self) -> list[StoredRejection]:
        return [
            StoredRejection(
                row["id"],
                row["change_id"],
                row["model"],
                Rejection(row["person_id"], Modality(row["modality"]), from_blob(row["vector"])),
            )
            for row in self._database.rows("SELECT rowid AS id, * FROM rejections ORDER BY rowid")
        ]

    def add(self, rejection: Rejection, model: str, change_id: int) -> None:
        row = change_id, rejection.person_id, rejection.modality, model
        sql = "INSERT INTO rejections VALUES (?, ?, ?, ?, ?)"
        self._database.execute(sql, *row, to_blob(rejection.embedding))

    def lift(self, lifted: Iterable[StoredRejection]) -> None:
        """Delete them. A change that has none left counts as undone."""
        with self._database.transaction() as db:
            for stored in lifted:
                db.execute("DELETE FROM rejections WHERE rowid = ?", (stored.id,))
                db.execute(
                    """UPDATE changes SET undone = 1 WHERE id = ?
                    AND NOT EXISTS (SELECT 1 FROM rejections WHERE change_id = changes.id)""",
                    (stored.change_id,),
                )
