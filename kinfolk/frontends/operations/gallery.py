"""A copy of the gallery, for the commands that recognise in a process of their own."""

import hashlib

from kinfolk.frontends.operation import Right, operation
from kinfolk.household.household import Household


@operation(Right.MANAGE, writes=False)
def copy(household: Household, unless: str = "") -> dict[str, object] | None:
    """Return None if the household is still at the revision `unless`."""
    with household.lock:
        models = [household.networks.face_embedder.key, household.networks.voice_embedder.key]
        # Before the copy, so that a change by another process meanwhile makes it out of date.
        revision = _revision(household, models)
        if revision == unless:
            return None
        return {
            "revision": revision,
            "models": models,
            "names": dict(household.names()),
            "references": household.references(),
            "rejections": household.rejections(),
        }


def _revision(household: Household, models: list[str]) -> str:
    """A digest of all that a gallery is made from. A sample's media never changes."""
    rows = household.store.database.rows
    samples = rows("SELECT id, person_id, origin, added_at FROM samples WHERE retired_at IS NULL")
    made_from = models, household.names(), samples, rows("SELECT * FROM rejections")
    return hashlib.sha256(repr(made_from).encode()).hexdigest()
