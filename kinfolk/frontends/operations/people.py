"""The household's members and their samples."""

from kinfolk.daemon import corrections
from kinfolk.daemon.forgetting import dismiss_kept
from kinfolk.daemon.household import Household
from kinfolk.frontends.operation import Blob, Right, operation
from kinfolk.store.people import Person
from kinfolk.store.samples import Sample
from kinfolk.words import Modality


@operation(Right.ASK, writes=False)
def everyone(household: Household) -> list[Person]:
    return household.people


@operation(Right.ASK, writes=False)
def one(household: Household, name: str) -> Person:
    person_id = household.require(name)
    return next(person for person in household.people if person.id == person_id)


@operation(Right.MANAGE)
def rename(household: Household, old: str, new: str) -> Person:
    household.rename(old, new)
    return one(household, new)


@operation(Right.MANAGE)
def forget(household: Household, name: str) -> dict[str, bool]:
    with household.lock:
        dismiss_kept(household, household.require(name))
        household.forget(name)
    return {"broker_waits": bool(household.settings.mqtt.host and not household.live)}


@operation(Right.MANAGE, writes=False)
def samples(household: Household, name: str | None = None) -> list[Sample]:
    return household.store.samples.all(None if name is None else household.require(name))


@operation(Right.MANAGE, writes=False)
def media(household: Household, id: int) -> Blob:
    is_face = household.store.samples.get(id).modality is Modality.FACE
    return Blob("image/png" if is_face else "audio/wav", household.store.samples.contents(id))


@operation(Right.MANAGE)
def confirm(household: Household, id: int, name: str | None = None) -> Sample:
    with household.lock:
        corrections.confirm(household, id, name)
        return household.store.samples.get(id)


@operation(Right.MANAGE)
def reject(household: Household, id: str) -> dict[str, object]:
    with household.lock:
        rejection = corrections.reject(household, id)
        name = household.names()[rejection.person_id]
    return {"id": id, "person": name, "modality": rejection.modality}
