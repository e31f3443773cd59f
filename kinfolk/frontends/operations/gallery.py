"""A copy of the gallery, for the commands that recognise in a process of their own."""

import hashlib

from kinfolk.frontends.operation import Right, operation
from kinfolk.household.household import Household


@operation(Right.MANAGE, writes=False)
def copy(household: Household) -> dict[str, object]:
    with household.lock:
        return {
            # First, so that a change by another process meanwhile makes the copy out of date.
            "revision": revision(household),
            "models": _models(household),
            "names": dict(household.names()),
            "references": household.references(),
            "rejections": household.rejections(),
            "solutions": household.solutions(),
        }


@operation(Right.MANAGE, writes=False)
def revision(household: Household) -> str:
    """A digest of all that a gallery is made from. A sample's media never changes."""
    rows = household.store.database.rows
    samples = rows("SELECT id, person_id, origin, added_at FROM samples WHERE retired_at IS NULL")
    made_from = _models(household), household.names(), samples, rows("SELECT * FROM rejections")
    return hashlib.sha256(repr(made_from).encode()).hexdigest()


def _models(household: Household) -> list[str]:
    return [household.networks.face_embedder.key, household.networks.voice_embedder.key]
