"""Unknown people whom a user chose to keep, to name them later."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from kinfolk.store import media
from kinfolk.store.database import Tables
from kinfolk.values import Capture, Clip, Crop, Vector
from kinfolk.words import Modality


@dataclass(frozen=True, eq=False)
class Snippet:
    """A face as JPEG or a clip as WAV: small enough to wait in memory for a name."""

    source: str
    speech_s: float
    landmarks: bytes | None
    contents: bytes

    @classmethod
    def of(cls, capture: Capture) -> "Snippet":
        contents, landmarks = media.encode(capture.media, lossy=True)
        return cls(capture.source, capture.speech_s, landmarks, contents)

    @property
    def modality(self) -> Modality:
        return Modality.VOICE if self.landmarks is None else Modality.FACE

    def media(self) -> Crop | Clip:
        return media.decode(self.contents, self.landmarks)


@dataclass(frozen=True)
class KeptGroup:
    id: str
    kind: str
    rooms: Sequence[str]
    visits: int
    first_seen: float
    last_seen: float
    snippets: Sequence[Snippet]


@dataclass(frozen=True, eq=False)
class KeptEmbedding:
    group_id: str
    model: str
    name_similarity: float
    """The model's own threshold, so that the embedding can be judged without the model."""
    vector: Vector


class Kept(Tables):
    def all(self) -> list[KeptGroup]:
        return [
            KeptGroup(**row | {"rooms": json.loads(row["rooms"])}, snippets=self._of(row["id"]))
            for row in self._database.rows("SELECT * FROM kept_groups")
        ]

    def add(self, group: KeptGroup) -> None:
        row = asdict(group)
        snippets, row["rooms"] = row.pop("snippets"), json.dumps(group.rooms)
        with self._database.transaction() as db:
            db.table("kept_groups").insert(row)
            db.table("kept_snippets").insert_all(s | {"group_id": group.id} for s in snippets)

    def replace(self, group: KeptGroup) -> None:
        """A group with no snippets is deleted."""
        with self._database.transaction() as db:
            db.execute("DELETE FROM kept_groups WHERE id = ?", (group.id,))
            if group.snippets:
                self.add(group)

    def delete(self, group_id: str) -> None:
        with self._database.erasing() as db:
            db.execute("DELETE FROM kept_groups WHERE id = ?", (group_id,))

    def embeddings(self) -> list[KeptEmbedding]:
        return [
            KeptEmbedding(vector=media.from_blob(row.pop("vector")), **row)
            for row in self._database.rows("SELECT * FROM kept_embeddings")
        ]

    def cache(self, embedding: KeptEmbedding) -> None:
        row = asdict(embedding) | {"vector": media.to_blob(embedding.vector)}
        self._database.insert("kept_embeddings", row)

    def _of(self, group_id: str) -> list[Snippet]:
        sql = """SELECT source, speech_s, landmarks, contents FROM kept_snippets
            WHERE group_id = ? ORDER BY rowid"""
        return [Snippet(**row) for row in self._database.rows(sql, group_id)]
