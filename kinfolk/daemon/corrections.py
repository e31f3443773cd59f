"""What a user can say of samples and sightings: that is right, that is wrong, take it back."""

import time
from collections.abc import Sequence

from kinfolk.daemon.household import Household
from kinfolk.daemon.sightings import PREFIX
from kinfolk.errors import NotFoundError, RefusedError
from kinfolk.store.history import DAY_S, UNDO_DAYS, Action, Change, Step
from kinfolk.values import Capture, Rejection
from kinfolk.words import Origin


def reject(household: Household, id: str) -> Rejection:
    """Delete a sample or disown a sighting, and keep its embedding as a counter-example."""
    store = household.store
    with household.lock:
        if id.startswith(PREFIX):
            sighting = household.sightings.get(id)
            rejection = Rejection(sighting.person_id, sighting.modality, sighting.embedding)
            sample_id = None
        elif id.isdecimal() and len(id) < 19:
            sample = store.samples.get(sample_id := int(id))
            embedding = household.networks.embed(store.samples.media(sample_id))
            rejection = Rejection(sample.person_id, sample.modality, embedding)
        else:
            raise NotFoundError(
                f"{id!r} is not an id. `kinfolk samples` and `kinfolk sightings` list them."
            )
        model = household.model(rejection.modality).key
        with household.changing():
            step = Step(Action.REJECTED, rejection.person_id, rejection.modality, sample_id)
            store.samples.add_rejection(rejection, model, store.history.record([step]))
            if sample_id is not None:
                store.samples.delete(sample_id)
        household.sightings.discard(id)
        if household.live:
            household.live.doubt(rejection.person_id, sighting.room if sample_id is None else None)
    return rejection


def confirm(household: Household, sample_id: int, name: str | None = None) -> None:
    """Vouch that a sample is its person, or with a name, that it is that other person."""
    samples = household.store.samples
    with household.lock:
        sample = samples.get(sample_id)
        person_id = sample.person_id if name is None else household.require(name)
        moved_from = sample.person_id if person_id != sample.person_id else None
        if moved_from is None and sample.origin is not Origin.LEARNED:
            return
        with household.changing():
            samples.update(sample_id, person_id=person_id, origin=Origin.CONFIRMED)
            household.store.history.record(
                [
                    Step(
                        Action.CONFIRMED,
                        person_id,
                        sample.modality,
                        sample_id,
                        moved_from,
                        sample.origin,
                    )
                ]
            )


def confirm_captures(household: Household, name: str, captures: Sequence[Capture]) -> None:
    """Keep what the sensors took of a member, on a user's word."""
    embedded = [(capture, household.embeddings(capture)) for capture in captures]
    with household.changing():
        person_id = household.require(name)
        steps = []
        for capture, rows in embedded:
            sample_id = household.keep(person_id, capture, Origin.CONFIRMED, rows)
            steps.append(Step(Action.CONFIRMED, person_id, capture.modality, sample_id))
        household.store.history.record(steps)


def undo(household: Household, since: float | None, expected: int | None) -> list[Change]:
    """Take back the latest change, or all that were made since a time."""
    history = household.store.history
    if since is not None and since < time.time() - (UNDO_DAYS + 1) * DAY_S:
        raise RefusedError(f"Only the last {UNDO_DAYS} days can be undone. Choose a later date.")
    with household.lock:
        changes = [change for change in history.changes() if change.can_undo]
        changes = changes[:1] if since is None else [c for c in changes if c.at >= since]
        if not changes:
            span = f"in the last {UNDO_DAYS} days" if since is None else "since then"
            raise RefusedError(
                f"Nothing was learned or corrected {span}, so there is nothing to undo. "
                "`kinfolk reject` and `kinfolk forget` take back what was enrolled."
            )
        if expected not in (None, len(changes)):
            raise RefusedError("The history has changed since it was shown. Nothing was undone.")
        with household.changing():
            history.undo(changes)
        if household.live:
            # What waits in memory would teach the same again at once.
            for person_id in {step.person_id for change in changes for step in change.steps}:
                household.live.doubt(person_id, None)
    return changes
