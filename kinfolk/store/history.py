"""What changed in the samples and why, and taking it back."""

import itertools
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from typing import Any

from kinfolk.store.database import Tables
from kinfolk.words import Modality, Origin

DAY_S = 86_400
UNDO_DAYS = 30
HISTORY_DAYS = 365

_CHANGES_OF = """FROM changes WHERE EXISTS
    (SELECT 1 FROM steps WHERE change_id = changes.id AND person_id = coalesce(?, person_id))"""


class Action(StrEnum):
    ENROLLED = "enrolled"
    LEARNED = "learned"
    RETIRED = "retired"
    SET_ASIDE = "set aside"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    DELETED = "deleted"


@dataclass(frozen=True)
class Step:
    """What one change did to one sample. A sample that it added has no `was_origin`."""

    action: Action
    person_id: str
    modality: Modality
    sample_id: int | None = None
    was_person_id: str | None = None
    was_origin: Origin | None = None
    room: str | None = None
    teacher_confidence: float | None = None
    pupil_confidence: float | None = None
    sensed_at: float | None = None
    """When the sample or the sighting that a user did away with was taken."""
    source: str | None = None
    """Where such a sample came from."""
    taught_by: Modality | None = None


@dataclass(frozen=True)
class Change:
    id: int
    at: float
    undone: bool
    steps: tuple[Step, ...]

    @property
    def can_undo(self) -> bool:
        """Enrollment is never undone, so that `undo` cannot lose what a person gave by hand."""
        recent = self.at >= time.time() - UNDO_DAYS * DAY_S
        final = self.steps[0].action in (Action.ENROLLED, Action.DELETED)
        return recent and not self.undone and not final


class History(Tables):
    def record(self, steps: Sequence[Step]) -> int:
        with self._database.transaction() as db:
            change_id = self._database.insert("changes", {"at": time.time()})
            db.table("steps").insert_all(asdict(s) | {"change_id": change_id} for s in steps)
        return change_id

    def changes(
        self, person_id: str | None = None, limit: int | None = None, since: float = -math.inf
    ) -> list[Change]:
        """Return everybody's changes, or those that concern one person, the newest first."""
        rows = self._database.rows(
            f"""SELECT at, undone, steps.* FROM steps JOIN
            (SELECT * {_CHANGES_OF} AND at >= ? ORDER BY id DESC LIMIT ?) AS chosen
            ON change_id = chosen.id ORDER BY change_id DESC, steps.id""",
            person_id,
            since,
            -1 if limit is None else min(limit, sys.maxsize),
        )
        groups = itertools.groupby(rows, lambda r: (r["change_id"], r["at"], bool(r["undone"])))
        return [Change(*head, tuple(map(_step, group))) for head, group in groups]

    def count(self, person_id: str | None = None) -> int:
        return int(self._database.rows(f"SELECT count(*) AS n {_CHANGES_OF}", person_id)[0]["n"])

    def undo(self, changes: Sequence[Change]) -> None:
        """Take back the changes, which come newest first."""
        with self._database.transaction() as db:
            for change in changes:
                db.execute("UPDATE changes SET undone = 1 WHERE id = ?", (change.id,))
                db.execute("DELETE FROM rejections WHERE change_id = ?", (change.id,))
                for step in reversed(change.steps):
                    if step.was_origin is None:
                        db.execute("DELETE FROM samples WHERE id = ?", (step.sample_id,))
                    else:
                        db.execute(
                            """UPDATE samples SET person_id = ?, origin = ?, retired_at = NULL
                            WHERE id = ?""",
                            (step.was_person_id or step.person_id, step.was_origin, step.sample_id),
                        )

    def expire(self) -> None:
        now = time.time()
        with self._database.transaction() as db:
            db.execute("DELETE FROM samples WHERE retired_at < ?", (now - UNDO_DAYS * DAY_S,))
            db.execute("DELETE FROM changes WHERE at < ?", (now - HISTORY_DAYS * DAY_S,))
            for table in ("untaught", "recognised"):
                db.execute(f"DELETE FROM {table} WHERE day < date('now', '-{HISTORY_DAYS} days')")


def _step(row: dict[str, Any]) -> Step:
    row.update(action=Action(row["action"]), modality=Modality(row["modality"]))
    row.update(taught_by=row["taught_by"] and Modality(row["taught_by"]))
    return Step(**{field.name: row[field.name] for field in fields(Step)})
