"""The household's members."""

import re
import secrets
import unicodedata
from collections.abc import Iterable

from kinfolk.names import name_key
from kinfolk.results import Person
from kinfolk.store.database import Tables

_NAMELESS_SOURCE = "a file"


class People(Tables):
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
        self._database.insert("people", {"id": person_id, "name": name, "name_key": name_key(name)})
        return person_id

    def rename(self, person_id: str, name: str) -> None:
        with self._database.transaction() as db:
            db.execute(
                "INSERT INTO former_names SELECT id, name FROM people WHERE id = ?", (person_id,)
            )
            db.table("people").update(person_id, {"name": name, "name_key": name_key(name)})

    def forget(
        self, person_id: str, rejection_ids: Iterable[int] = (), kept_ids: Iterable[str] = ()
    ) -> None:
        """Delete all that is theirs, and the paths of other people's samples that name them.

        The ids are of other members' rejections, and of kept groups, that show this person.
        """
        with self._database.erasing() as db:
            names = db.execute(
                """SELECT name FROM people WHERE id = :id
                UNION SELECT name FROM former_names WHERE person_id = :id""",
                {"id": person_id},
            ).fetchall()
            for id in rejection_ids:
                db.execute(
                    """DELETE FROM changes WHERE id =
                    (SELECT change_id FROM rejections WHERE rowid = ?)""",
                    (id,),
                )
                db.execute("DELETE FROM rejections WHERE rowid = ?", (id,))
            for group_id in kept_ids:
                db.execute("DELETE FROM kept_groups WHERE id = ?", (group_id,))
            db.table("people").delete(person_id)
            db.execute("DELETE FROM changes WHERE id NOT IN (SELECT change_id FROM steps)")
            for table in ("samples", "steps"):
                for (source,) in db.execute(f"SELECT DISTINCT source FROM {table}").fetchall():
                    if source and any(_mentions(source, name) for (name,) in names):
                        db.execute(
                            f"UPDATE {table} SET source = ? WHERE source = ?",
                            (_NAMELESS_SOURCE, source),
                        )


def _mentions(source: str, name: str) -> bool:
    """Find Zoë Lee in zoe_lee.jpg and ZoeLeeAndBen.jpg, but not Ben in benchmark."""
    words = re.findall(r"[^\W_]+", _unaccented(name))
    letters = r"[\W_]*".join(re.escape(letter) for letter in "".join(words))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", source)
    return bool(words and re.search(rf"(?<![a-z]){letters}(?![a-z])", _unaccented(spaced)))


def _unaccented(text: str) -> str:
    return "".join(c for c in name_key(text) if not unicodedata.combining(c))
