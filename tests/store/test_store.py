import hashlib
import sqlite3
import stat
import time
from contextlib import closing
from unittest import mock

import numpy as np
import pytest

from kinfolk.errors import BadInputError, DamagedStoreError, NotFoundError, StoreError
from kinfolk.store import database, schema
from kinfolk.store.backup import make_backup, restore_backup
from kinfolk.store.history import DAY_S, Action, Step
from kinfolk.store.store import Store
from kinfolk.store.tallies import Tally
from kinfolk.values import Capture, Clip, Crop, Rejection
from kinfolk.words import Modality, Origin

FACE, VOICE = Modality


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "household.db")
    with closing(store.database):
        yield store


def capture(seed, modality=FACE, source="a.jpg"):
    rng = np.random.default_rng(seed)
    crop = Crop(rng.integers(0, 256, (40, 30, 3), np.uint8), rng.random((5, 2), np.float32))
    clip = Clip(rng.normal(0, 1e-4, 4000).astype(np.float32))
    return Capture(crop if modality is FACE else clip, rng.random(128, np.float32), source)


def keep(store, person_id, taken, origin=Origin.ENROLLED):
    sample_id = store.samples.add(person_id, taken, origin)
    store.samples.cache(sample_id, "model", taken.embedding[None])
    return sample_id


def test_the_file_is_private_to_its_owner(store):
    assert stat.S_IMODE(store.database.path.stat().st_mode) == 0o600


def test_a_crop_comes_back_exactly_and_a_very_quiet_clip_nearly(store):
    ada, face, voice = store.people.add("Ada"), capture(1), capture(2, VOICE)
    crop, clip = (store.samples.media(keep(store, ada, taken)) for taken in (face, voice))
    assert np.array_equal(crop.pixels, face.media.pixels)
    assert np.array_equal(crop.landmarks, face.media.landmarks)
    assert np.corrcoef(clip.audio, voice.media.audio)[0, 1] > 0.999_999


def test_a_change_that_fails_leaves_nothing(store):
    def change():
        with store.database.transaction():
            keep(store, store.people.add("Ada"), capture(1))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        change()
    assert store.people.all() == []
    assert store.database.rows("SELECT * FROM samples") == []


def test_the_id_of_a_deleted_sample_is_never_given_again(store):
    ada = store.people.add("Ada")
    store.samples.delete(first := keep(store, ada, capture(1)))
    assert keep(store, ada, capture(2)) != first


def test_embeddings_are_kept_apart_by_model(store):
    sample_id = keep(store, store.people.add("Ada"), capture(1))
    assert store.samples.unembedded(FACE, "model") == []
    assert [sample.id for sample in store.samples.unembedded(FACE, "other")] == [sample_id]
    assert store.samples.references(FACE, "other") == []


def test_forgetting_leaves_no_byte_of_a_person(store, tmp_path):
    people = [store.people.add(name) for name in ("Bob", "Wilhelmina", "Cy")]
    traces = [b"Wilhelmina", b"wilhelmina", people[1].encode()]
    with store.database.transaction():
        for seed in range(150):
            person_id = people[seed % 3]
            folder = "Wilhelmina" if seed % 3 == 1 or seed == 0 else "others"
            taken = capture(seed, list(Modality)[seed % 2], f"photos/{folder}/{seed}.jpg")
            sample_id = keep(store, person_id, taken)
            change = store.history.record([Step(Action.ENROLLED, person_id, FACE, sample_id)])
            if person_id == people[1]:
                traces += [
                    taken.embedding.tobytes()[:16],
                    store.samples.contents(sample_id)[-200:-168],
                ]
                store.samples.rejections.add(
                    Rejection(person_id, FACE, taken.embedding), "m", change
                )
    store.tallies.add(Tally(confidences={(people[1], FACE): (1, 0.9)}))

    def found():
        on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        return [trace for trace in traces if trace in on_disk]

    assert len(found()) > 0.9 * len(traces)
    store.people.forget(people[1])
    assert found() == []
    assert len(store.samples.all()) == 100


def test_undo_removes_what_was_learned_and_brings_back_what_made_room(store):
    ada = store.people.add("Ada")
    old, new = (keep(store, ada, capture(seed), Origin.LEARNED) for seed in (1, 2))
    store.samples.update(old, retired_at=time.time())
    store.history.record(
        [
            Step(Action.LEARNED, ada, FACE, new),
            Step(Action.RETIRED, ada, FACE, old, None, "learned"),
        ]
    )
    assert [sample.id for sample in store.samples.all()] == [new]
    store.history.undo(store.history.changes())
    assert [sample.id for sample in store.samples.all()] == [old]
    assert not store.history.changes()[0].can_undo


def test_history_gives_the_newest_changes_of_one_person_whole(store):
    ada, ben = map(store.people.add, ("Ada", "Ben"))
    first, both, last = (
        store.history.record([Step(Action.LEARNED, id, FACE) for id in ids])
        for ids in ([ada], [ben, ada], [ben])
    )
    [newest] = store.history.changes(ada, limit=1)
    assert (newest.id, [step.person_id for step in newest.steps]) == (both, [ben, ada])
    assert [change.id for change in store.history.changes(limit=10**30)] == [last, both, first]
    assert (store.history.count(), store.history.count(ada)) == (3, 2)
    assert store.history.changes(since=time.time() + 1) == []


def test_a_retired_sample_is_deleted_once_it_cannot_be_brought_back(store):
    ada = store.people.add("Ada")
    for days in (29, 31):
        store.samples.update(keep(store, ada, capture(days)), retired_at=time.time() - days * DAY_S)
    store.history.expire()
    assert store.database.rows("SELECT id FROM samples") == [{"id": 1}]
    with pytest.raises(NotFoundError):
        store.samples.contents(1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda contents: b"not a database" * 100,
        lambda contents: contents[: len(contents) // 2],
        lambda contents: contents[:8192] + b"\xff" * 8192 + contents[16384:],
        lambda contents: contents[:68] + b"else" + contents[72:],
    ],
    ids=["text", "cut short", "overwritten pages", "another program's"],
)
def test_a_damaged_store_is_reported_and_left_as_it_is(store, damage):
    keep(store, store.people.add("Ada"), capture(1))
    store.database.close()
    path = store.database.path
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(DamagedStoreError, match=r"household\.db is damaged"):
        Store(path)
    assert path.read_bytes() == damaged


def test_a_store_of_a_newer_version_is_refused(store):
    with closing(sqlite3.connect(store.database.path)) as connection:
        connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS) + 1}")
    with pytest.raises(StoreError, match="newer Kinfolk"):
        Store(store.database.path)


def test_a_migration_applies_whole_or_not_at_all(store):
    store.people.add("Ada")
    step = "ALTER TABLE people ADD COLUMN colour TEXT"

    def open_with(*statements):
        later = (*schema.MIGRATIONS, statements)
        with (
            mock.patch.object(schema, "MIGRATIONS", later),
            mock.patch.object(database, "MIGRATIONS", later),
            closing(Store(store.database.path).database) as opened,
        ):
            return opened.rows("SELECT name, colour FROM people")

    with pytest.raises(StoreError):
        open_with(step, "this is not SQL")
    assert open_with(step) == [{"name": "Ada", "colour": None}]


def test_a_backup_restores_everything_but_the_pause(store, tmp_path):
    keep(store, store.people.add("Ada"), capture(1))
    other = Store(tmp_path / "other.db")
    other.people.add("Wilhelmina")
    other.remember("pause", "on")
    restore_backup(other, make_backup(store), "backup")
    assert other.samples.all() == store.samples.all() != []
    assert other.recall("pause") == "on"
    assert b"Wilhelmina" not in other.database.path.read_bytes()


def test_one_changed_bit_in_a_backup_restores_nothing(store):
    keep(store, store.people.add("Ada"), capture(1))
    backup = bytearray(make_backup(store))
    backup[-2000] ^= 1
    store.people.add("Bob")
    with pytest.raises(BadInputError, match=r"old\.bak is damaged"):
        restore_backup(store, bytes(backup), "old.bak")
    assert len(store.people.all()) == 2


def test_damage_is_neither_backed_up_nor_restored(store, tmp_path):
    keep(store, store.people.add("Ada"), capture(1))
    whole = store.database.serialize()
    damaged = whole[:8192] + b"\xff" * 8192 + whole[16384:]
    with pytest.raises(BadInputError, match="damaged store"):
        restore_backup(store, damaged + hashlib.sha256(damaged).digest(), "old.bak")
    assert store.database.serialize() == whole
    store.database.path.write_bytes(damaged)
    with store.database.transaction() as db:
        db.execute("PRAGMA shrink_memory")
    with pytest.raises(DamagedStoreError):
        make_backup(store)


@pytest.mark.parametrize(
    ("name", "source", "kept"),
    [
        ("Ada Lovelace", "ada_lovelace-and-ben.jpg", False),
        ("Zoë", "photos/ZoeAndBen2.jpg", False),
        ("O'Brien", "obrien/1.jpg", False),
        ("李明", "李明和我.jpg", False),
        ("Ada", "canada/adam.jpg", True),
        ("Guest 1", "guest2/1.jpg", True),
        ("?", "who?.jpg", True),
    ],
)
def test_forgetting_blanks_the_paths_that_name_the_person(store, name, source, kept):
    keep(store, store.people.add("Ben"), capture(1, source=source))
    store.people.forget(store.people.add(name))
    assert (store.samples.all()[0].source == source) == kept
