"""The household's members."""

import re
import secrets
from dataclasses import dataclass

from kinfolk.names import name_key
from kinfolk.store.database import Database

_NAMELESS_SOURCE = "a file"


@dataclass(frozen=True)
class Person:
    id: str
    person: str
    faces: int
    voices: int
    speech_s: float
    learned: int


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Person]:
        rows = self._database.rows(
            """SELECT people.id, name AS person,
                count(*) FILTER (WHERE modality = 'face') AS faces,
                count(*) FILTER (WHERE modality = 'voice') AS voices,
                round(total(speech_s), 1) AS speech_s,
                count(*) FILTER (WHERE origin = 'learned') AS learned
            FROM people LEFT JOIN samples ON person_id = people.id AND retired_at IS NULL
            GROUP BY people.id ORDER BY name_key"""
        )
        return [Person(**row) for row in rows]

    def add(self, name: str) -> str:
        person_id = secrets.token_hex(8)
        with self._database.transaction() as db:
            db.table("people").insert({"id": person_id, "name": name, "name_key": name_key(name)})
        return person_id

    def rename(self, person_id: str, name: str) -> None:
        with self._database.transaction() as db:
            db.table("people").update(person_id, {"name": name, "name_key": name_key(name)})

    def forget(self, person_id: str) -> None:
        """Delete all that is theirs, and the paths of other people's samples that name them."""
        with self._database.erasing() as db:
            key = db.table("people").get(person_id)["name_key"]
            whole_name = rf"(?<![a-z]){re.escape(key)}(?![a-z])"
            db.table("people").delete(person_id)
            db.execute("DELETE FROM changes WHERE id NOT IN (SELECT change_id FROM steps)")
            for (source,) in db.execute("SELECT DISTINCT source FROM samples").fetchall():
                if re.search(whole_name, name_key(source)):
                    db.execute(
                        "UPDATE samples SET source = ? WHERE source = ?", (_NAMELESS_SOURCE, source)
                    )
