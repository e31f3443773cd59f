"""The store's format, as the migrations that lead to it. Add to the list; never edit an entry."""

import sqlite_utils

APPLICATION_ID = int.from_bytes(b"Kinf", "big")
UNCHECKED_FACES = "unchecked faces"
"""The key of the state that says that stored faces may not be upright."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE people (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            name_key TEXT NOT NULL UNIQUE
        ) STRICT""",
        # A retired sample has made room for a better one, and is kept only for `undo`.
        # Media comes last, so that listing samples does not read it.
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            modality TEXT NOT NULL,
            origin TEXT NOT NULL,
            source TEXT NOT NULL,
            taught_by TEXT,
            added_at REAL NOT NULL,
            retired_at REAL,
            speech_s REAL NOT NULL,
            landmarks BLOB,
            media BLOB NOT NULL
        ) STRICT""",
        "CREATE INDEX samples_by_person ON samples (person_id)",
        """CREATE TABLE embeddings (
            sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
            model TEXT NOT NULL,
            row_count INTEGER NOT NULL,
            vectors BLOB NOT NULL,
            PRIMARY KEY (sample_id, model)
        ) STRICT""",
        """CREATE TABLE changes (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            at REAL NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0
        ) STRICT""",
        # A step outlives its sample, so that history still tells of it.
        """CREATE TABLE steps (
            id INTEGER PRIMARY KEY,
            change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
            action TEXT NOT NULL,
            person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            modality TEXT NOT NULL,
            sample_id INTEGER,
            was_person_id TEXT REFERENCES people ON DELETE CASCADE,
            was_origin TEXT,
            room TEXT,
            teacher_confidence REAL,
            pupil_confidence REAL
        ) STRICT""",
        "CREATE INDEX steps_by_change ON steps (change_id)",
        """CREATE TABLE rejections (
            change_id INTEGER REFERENCES changes ON DELETE SET NULL,
            person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            modality TEXT NOT NULL,
            model TEXT NOT NULL,
            vector BLOB NOT NULL
        ) STRICT""",
        """CREATE TABLE untaught (
            day TEXT NOT NULL,
            reason TEXT NOT NULL,
            count INTEGER NOT NULL,
            PRIMARY KEY (day, reason)
        ) STRICT""",
        """CREATE TABLE recognised (
            day TEXT NOT NULL,
            person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            modality TEXT NOT NULL,
            count INTEGER NOT NULL,
            confidence_sum REAL NOT NULL,
            PRIMARY KEY (day, person_id, modality)
        ) STRICT""",
        "CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",
        """CREATE TABLE kept_groups (
            id TEXT PRIMARY KEY,
            kind TEXT NOT NULL,
            rooms TEXT NOT NULL,
            visits INTEGER NOT NULL,
            first_seen REAL NOT NULL,
            last_seen REAL NOT NULL
        ) STRICT""",
        """CREATE TABLE kept_snippets (
            group_id TEXT NOT NULL REFERENCES kept_groups ON DELETE CASCADE,
            source TEXT NOT NULL,
            speech_s REAL NOT NULL,
            landmarks BLOB,
            contents BLOB NOT NULL
        ) STRICT""",
    ),
    (
        # Other people's samples may have come from files that bear a name since given up.
        """CREATE TABLE former_names (
            person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            name TEXT NOT NULL
        ) STRICT""",
        # With these, `forget` needs no model to tell whom a kept group shows.
        """CREATE TABLE kept_embeddings (
            group_id TEXT NOT NULL REFERENCES kept_groups ON DELETE CASCADE,
            model TEXT NOT NULL,
            name_similarity REAL NOT NULL,
            vector BLOB NOT NULL
        ) STRICT""",
        "ALTER TABLE steps ADD COLUMN sensed_at REAL",
        "ALTER TABLE steps ADD COLUMN source TEXT",
        # Format 1 kept a stream's path, which can be its secret.
        *(
            f"""UPDATE {table} SET source = substr(source, 1,
                instr(source, '://') + 1 + instr(substr(source, instr(source, '://') + 3), '/'))
            WHERE source GLOB '*://*/*'"""
            for table in ("samples", "kept_snippets")
        ),
        # Format 1 aligned every face as if it were upright. Checking that needs the networks.
        f"""INSERT INTO state SELECT '{UNCHECKED_FACES}', 'true'
        WHERE EXISTS (SELECT 1 FROM samples) OR EXISTS (SELECT 1 FROM kept_snippets)""",
        "INSERT OR REPLACE INTO state VALUES ('erasing', 'true')",
    ),
    (
        "ALTER TABLE steps ADD COLUMN taught_by TEXT",
        # Until format 3, only the other modality taught.
        """UPDATE steps SET taught_by = iif(modality = 'face', 'voice', 'face')
        WHERE action = 'learned'""",
    ),
)


def migrate(db: sqlite_utils.Database, version: int) -> None:
    for number, statements in enumerate(MIGRATIONS[version:], version + 1):
        with db.atomic():
            for statement in statements:
                db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {number}")
