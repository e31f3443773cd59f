"""Stores that seem to have been in use for long."""

import time

import numpy as np

from kinfolk.arbiter.learning.gallery_update import QUOTA
from kinfolk.arbiter.learning.policy import Reason
from kinfolk.household.household import Household
from kinfolk.store.history import DAY_S, HISTORY_DAYS, Action, Step
from kinfolk.store.store import Store
from kinfolk.store.tallies import Tally
from kinfolk.values import Capture
from kinfolk.words import Modality, Origin

LESSONS_A_DAY = 10
_SPREAD = 0.6
"""The length of the noise that makes a learned embedding of an enrolled one."""


def backdate(store: Store, days: int, since: float = 0) -> None:
    """Make all that was stored since a time so many days older."""
    times = ("samples", "added_at"), ("samples", "retired_at"), ("changes", "at")
    with store.database.transaction() as db:
        for table, column in times:
            sql = f"UPDATE {table} SET {column} = {column} - ? WHERE {column} >= ?"
            db.execute(sql, (days * DAY_S, since))
        for table in "untaught", "recognised":
            db.execute(
                f"""UPDATE {table} SET day = date(day, ?)
                WHERE day >= date(?, 'unixepoch', 'localtime')""",
                (f"-{days} days", since),
            )


def add_a_year(household: Household) -> None:
    """Give everybody all the learned samples that they may have, and counts for every day.

    Each day has its lessons, each of which retires a sample. A learned sample is a copy of an
    enrolled one, with noise on its embedding.
    """
    store, rng, enrolled = household.store, np.random.default_rng(0), household.references()
    kinds = {(r.person_id, r.modality): r for r in enrolled}.values()
    media = {r.sample_id: store.samples.media(r.sample_id) for r in kinds}
    places = [r for r in kinds for _ in range(QUOTA[r.modality])]

    def learn(place: int) -> Step:
        like = places[place]
        noise = rng.normal(size=like.embeddings.shape[1])
        vector = like.embeddings[0] + _SPREAD * noise / np.linalg.norm(noise)
        vector = (vector / np.linalg.norm(vector)).astype(np.float32)
        teacher = next(modality for modality in Modality if modality is not like.modality)
        capture = Capture(media[like.sample_id], vector, "camera")
        id = household.keep(like.person_id, capture, Origin.LEARNED, vector[None], teacher)
        told = "room", 0.99, 0.8
        return Step(
            Action.LEARNED, like.person_id, like.modality, id, None, None, *told, taught_by=teacher
        )

    tally = Tally()
    tally.untaught.update(Reason)
    for reference in kinds:
        tally.recognised(reference.person_id, reference.modality, 0.95)
    with store.database.transaction():
        held = list(map(learn, range(len(places))))
        for age_days in range(HISTORY_DAYS - 1, 0, -1):
            began = time.time()
            for place in rng.integers(len(places), size=LESSONS_A_DAY):
                old, held[place] = held[place], learn(place)
                assert old.sample_id
                store.samples.update(old.sample_id, retired_at=time.time())
                gone = Action.RETIRED, old.person_id, old.modality, old.sample_id
                store.history.record([held[place], Step(*gone, was_origin=Origin.LEARNED)])
            store.tallies.add(tally)
            backdate(store, age_days, began)
            store.history.expire()
