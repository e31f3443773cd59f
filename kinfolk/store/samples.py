"""Samples and their cached embeddings."""

import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinfolk.errors import NotFoundError
from kinfolk.head_pose import HeadPose
from kinfolk.store import media
from kinfolk.store.database import Database
from kinfolk.store.media import from_blob, to_blob
from kinfolk.store.rejections import Rejections
from kinfolk.values import Capture, Clip, Crop, Reference, Vector
from kinfolk.words import Modality, Origin

_COLUMNS = """samples.id, name AS person, person_id, modality, origin, source, taught_by, added_at,
    speech_s FROM samples JOIN people ON people.id = person_id WHERE retired_at IS NULL"""


@dataclass(frozen=True)
class Sample:
    id: int
    person: str
    person_id: str
    modality: Modality
    origin: Origin
    source: str
    taught_by: Modality | None
    added_at: float
    speech_s: float


class Samples:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.rejections = Rejections(database)

    def all(self, person_id: str | None = None) -> list[Sample]:
        sql = f"SELECT {_COLUMNS} AND person_id = coalesce(?, person_id) ORDER BY name_key, 1"
        return [_sample(row) for row in self._database.rows(sql, person_id)]

    def get(self, sample_id: int) -> Sample:
        for row in self._database.rows(f"SELECT {_COLUMNS} AND samples.id = ?", str(sample_id)):
            return _sample(row)
        raise NotFoundError(
            "There is no such sample any more.", f"`kinfolk samples` shows no sample {sample_id}."
        )

    def contents(self, sample_id: int) -> bytes:
        """Return a PNG or a WAV file."""
        return bytes(self._media_row(sample_id)["media"])

    def media(self, sample_id: int) -> Crop | Clip:
        row = self._media_row(sample_id)
        return media.decode(row["media"], row["landmarks"])

    def add(
        self, person_id: str, capture: Capture, origin: Origin, taught_by: Modality | None = None
    ) -> int:
        contents, landmarks = media.encode(capture.media)
        row = {
            "person_id": person_id,
            "modality": capture.modality,
            "origin": origin,
            "source": capture.source,
            "taught_by": taught_by,
            "added_at": time.time(),
            "speech_s": capture.speech_s,
            "landmarks": landmarks,
            "media": contents,
        }
        return self._database.insert("samples", row)

    def unembedded(self, modality: Modality, model: str) -> list[Sample]:
        sql = f"""SELECT {_COLUMNS} AND modality = ? AND NOT EXISTS
            (SELECT 1 FROM embeddings WHERE sample_id = samples.id AND model = ?)"""
        return [_sample(row) for row in self._database.rows(sql, modality, model)]

    def cache(self, sample_id: int, model: str, embeddings: Vector) -> None:
        sql = "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?)"
        self._database.execute(sql, sample_id, model, len(embeddings), to_blob(embeddings))

    def references(self, modality: Modality, model: str) -> list[Reference]:
        rows = self._database.rows(
            """SELECT id, person_id, origin, speech_s, landmarks, row_count, vectors
            FROM samples JOIN embeddings ON sample_id = id
            WHERE retired_at IS NULL AND modality = ? AND model = ? ORDER BY id""",
            modality,
            model,
        )
        return [
            Reference(
                row["id"],
                row["person_id"],
                modality,
                Origin(row["origin"]),
                from_blob(row["vectors"]).reshape(row["row_count"], -1),
                row["speech_s"],
                bool(row["landmarks"])
                and HeadPose.of(media.landmarks_in(row["landmarks"])).is_profile,
            )
            for row in rows
        ]

    def embeddings_of(self, person_id: str) -> dict[str, Vector]:
        """Return a row for each of a person's samples, under each model that has embedded them."""
        found = defaultdict(list)
        for row in self._database.rows(
            """SELECT model, row_count, vectors FROM samples JOIN embeddings ON sample_id = id
            WHERE person_id = ?""",
            person_id,
        ):
            found[row["model"]].append(from_blob(row["vectors"]).reshape(row["row_count"], -1)[0])
        return {model: np.array(rows) for model, rows in found.items()}

    def update(self, sample_id: int, **columns: object) -> None:
        with self._database.transaction() as db:
            db.table("samples").update(sample_id, columns)

    def replace_crop(self, sample_id: int, crop: Crop) -> None:
        with self._database.transaction() as db:
            contents, landmarks = media.encode(crop)
            self.update(sample_id, media=contents, landmarks=landmarks)
            db.execute("DELETE FROM embeddings WHERE sample_id = ?", (sample_id,))

    def delete(self, sample_id: int) -> None:
        self._database.execute("DELETE FROM samples WHERE id = ?", sample_id)

    def _media_row(self, sample_id: int) -> dict[str, Any]:
        sql = "SELECT media, landmarks FROM samples WHERE id = ?"
        return self._database.rows(sql, self.get(sample_id).id)[0]


def _sample(row: dict[str, Any]) -> Sample:
    row.update(modality=Modality(row["modality"]), origin=Origin(row["origin"]))
    row.update(taught_by=row["taught_by"] and Modality(row["taught_by"]))
    return Sample(**row)
