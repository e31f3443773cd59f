"""Erasing a member, wherever the household holds something of them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from kinfolk.arbiter.recognition.rejections import is_of
from kinfolk.arbiter.vectors import unit
from kinfolk.errors import BadInputError, UnavailableError
from kinfolk.household.household import Household, HouseholdChange
from kinfolk.store.store import Store
from kinfolk.values import Vector


@dataclass(frozen=True)
class Forgotten:
    kept_visitors: int
    """Kept groups that went too, because they show the person or could not be told apart."""
    rejections: int
    """Of other members, where it was this person who had been taken for them."""


def forget(household: Household, name: str) -> Forgotten:
    """It goes by stored embeddings, so it works with no model."""
    store = household.store
    with household.lock:
        person_id = household.require(name)
        if _unjudged(store, person_id):
            with suppress(UnavailableError, BadInputError):
                household.references()
        own = store.samples.embeddings_of(person_id)
        groups = _groups_of(store, own) | _unjudged(store, person_id)
        rejections = _rejections_of(store, person_id, own)
        household.erase_classifiers()  # First, so that a crash leaves none.
        try:
            store.people.forget(person_id, rejections, groups)
        finally:  # They are deleted even if the file could not be written afresh.
            household.announce(HouseholdChange())
    return Forgotten(len(groups), len(set(rejections.values())))


def _groups_of(store: Store, own: Mapping[str, Vector]) -> set[str]:
    return {
        kept.group_id
        for kept in store.kept.embeddings()
        if kept.model in own
        and kept.vector @ unit(own[kept.model].sum(axis=0)) >= kept.name_similarity
    }


def _unjudged(store: Store, person_id: str) -> set[str]:
    """Return the kept groups that no one model has embedded along with the person's samples."""
    models = store.samples.embeddings_of(person_id).keys()
    modalities = {sample.modality for sample in store.samples.all(person_id)}
    judged = {kept.group_id for kept in store.kept.embeddings() if kept.model in models}
    return {
        group.id
        for group in store.kept.all()
        if group.id not in judged and modalities & {s.modality for s in group.snippets}
    }


def _rejections_of(
    store: Store, person_id: str, own: Mapping[str, Vector]
) -> dict[int, int | None]:
    """Return other members' rejections that are of this person, each id with that of its change.

    The face and the voice of one sighting go together. So does what a former model embedded,
    since nothing can tell any more whose that is.
    """
    stored = [s for s in store.samples.rejections.all() if s.rejection.person_id != person_id]
    members = {s.rejection.person_id for s in stored}
    rows = {member: store.samples.embeddings_of(member) for member in members}
    modalities = {sample.modality for sample in store.samples.all(person_id)}
    theirs = [
        s
        for s in stored
        if (
            is_of(s.rejection.embedding, own[s.model], rows[s.rejection.person_id].get(s.model))
            if s.model in own
            else s.rejection.modality in modalities
        )
    ]
    changes = {s.change_id for s in theirs} - {None}
    return {s.id: s.change_id for s in stored if s in theirs or s.change_id in changes}
