"""Counts by day: why encounters taught nothing, and how well each person was recognised."""

from collections import Counter
from dataclasses import dataclass, field

from kinfolk.store.database import Tables
from kinfolk.words import Modality


@dataclass
class Tally:
    """Counts that have not been stored yet."""

    untaught: Counter[str] = field(default_factory=Counter)
    confidences: dict[tuple[str, Modality], tuple[int, float]] = field(default_factory=dict)

    def recognised(self, person_id: str, modality: Modality, confidence: float) -> None:
        count, total = self.confidences.get((person_id, modality), (0, 0.0))
        self.confidences[person_id, modality] = (count + 1, total + confidence)


@dataclass(frozen=True)
class Day:
    day: str
    person_id: str
    modality: str
    count: int
    confidence: float


class Tallies(Tables):
    def add(self, tally: Tally) -> None:
        with self._database.transaction() as db:
            for reason, count in tally.untaught.items():
                db.execute(
                    """INSERT INTO untaught VALUES (date('now', 'localtime'), ?, ?)
                    ON CONFLICT DO UPDATE SET count = count + excluded.count""",
                    (reason, count),
                )
            for (person_id, modality), (count, total) in tally.confidences.items():
                db.execute(
                    """INSERT INTO recognised
                    SELECT date('now', 'localtime'), id, ?, ?, ? FROM people WHERE id = ?
                    ON CONFLICT DO UPDATE SET count = count + excluded.count,
                        confidence_sum = confidence_sum + excluded.confidence_sum""",
                    (modality, count, total, person_id),
                )

    def untaught(self, days: int) -> dict[str, int]:
        rows = self._database.rows(
            """SELECT reason, sum(count) AS count FROM untaught
            WHERE day >= date('now', 'localtime', ?) GROUP BY reason ORDER BY 2 DESC""",
            f"-{days} days",
        )
        return {row["reason"]: row["count"] for row in rows}

    def days(self, person_id: str) -> list[Day]:
        rows = self._database.rows(
            """SELECT day, person_id, modality, count, confidence_sum / count AS confidence
            FROM recognised WHERE person_id = ? ORDER BY day""",
            person_id,
        )
        return [Day(**row) for row in rows]
