"""What a user can say of samples: that is right, that is wrong, take it back."""

import time
from collections.abc import Sequence

from kinfolk.errors import RefusedError
from kinfolk.household.gallery_cache import rows_of
from kinfolk.household.household import Household
from kinfolk.store.history import DAY_S, UNDO_DAYS, Action, Change, Step
from kinfolk.store.samples import Sample
from kinfolk.values import Capture, Rejection
from kinfolk.words import Origin


def reject(household: Household, sample_id: int, person_id: str | None = None) -> Rejection:
    """Delete a sample, and keep its embedding as a counter-example."""
    with household.lock:
        sample = _sample(household, sample_id, person_id)
        embedding = household.networks.embed(household.store.samples.media(sample.id))
        rejection = Rejection(sample.person_id, sample.modality, embedding)
        with household.changing() as change:
            store_rejections(household, [rejection], [_removal(Action.REJECTED, sample)])
            household.store.samples.delete(sample.id)
            change.doubted.add(sample.person_id)
    return rejection


def delete(household: Household, sample_id: int, person_id: str | None = None) -> Sample:
    """Delete a poor sample. Unlike a rejection, this does not say that it is somebody else."""
    with household.changing():
        sample = _sample(household, sample_id, person_id)
        household.store.history.record([_removal(Action.DELETED, sample)])
        household.store.samples.delete(sample_id)
    return sample


def confirm(
    household: Household, sample_id: int, name: str | None = None, owner_id: str | None = None
) -> None:
    """Vouch that a sample is its person, or with a name, that it is that other person."""
    samples = household.store.samples
    with household.lock:
        sample = _sample(household, sample_id, owner_id)
        person_id = sample.person_id if name is None else household.require(name)
        moved_from = sample.person_id if person_id != sample.person_id else None
        if moved_from is None and sample.origin is not Origin.LEARNED:
            return
        with household.changing():
            if any(s.rejection.person_id == person_id for s in samples.rejections.all()):
                embedding = household.networks.embed(samples.media(sample_id))
                household.lift_rejections(person_id, sample.modality, embedding)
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
    embedded = [(capture, rows_of(capture, household.networks)) for capture in captures]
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
        recent = history.changes(since=time.time() - UNDO_DAYS * DAY_S)
        changes = [change for change in recent if change.can_undo]
        changes = changes[:1] if since is None else [c for c in changes if c.at >= since]
        if not changes:
            span = f"in the last {UNDO_DAYS} days" if since is None else "since then"
            raise RefusedError(
                f"Nothing was learned or corrected {span}, so there is nothing to undo.",
                "`kinfolk reject` and `kinfolk forget` take back what was enrolled.",
            )
        if expected not in (None, len(changes)):
            raise RefusedError("The history has changed since it was shown. Nothing was undone.")
        with household.changing() as undoing:
            history.undo(changes)
            # What waits in memory would teach the same again at once.
            undoing.doubted |= {step.person_id for change in changes for step in change.steps}
            for first in (change.steps[0] for change in changes):
                if first.action is Action.REJECTED and first.sample_id is None:
                    undoing.vouched.add(first.person_id)
    return changes


def _sample(household: Household, sample_id: int, owner_id: str | None) -> Sample:
    """`owner_id` is whose sample the user was looking at, which may have changed since."""
    sample = household.store.samples.get(sample_id)
    if owner_id not in (None, sample.person_id):
        raise RefusedError(f"This sample has since been moved to {sample.person}. Nothing changed.")
    return sample


def _removal(action: Action, sample: Sample) -> Step:
    return Step(
        action,
        sample.person_id,
        sample.modality,
        sample.id,
        was_origin=sample.origin,
        sensed_at=sample.added_at,
        source=sample.source,
    )


def store_rejections(
    household: Household, rejections: Sequence[Rejection], steps: Sequence[Step]
) -> None:
    change_id = household.store.history.record(steps)
    for rejection in rejections:
        model = household.networks.of(rejection.modality).key
        household.store.samples.rejections.add(rejection, model, change_id)
