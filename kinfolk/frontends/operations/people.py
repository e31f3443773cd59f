"""The household's members and their samples."""

from dataclasses import asdict

from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.sighting_rejection import reject_sighting
from kinfolk.daemon.sightings import PREFIX
from kinfolk.errors import NotFoundError
from kinfolk.frontends.operation import Blob, Right, operation
from kinfolk.household import corrections, erasure
from kinfolk.household.household import Household
from kinfolk.results import Person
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
def forget(home: OpenHome, name: str) -> dict[str, object]:
    waits = bool(home.household.settings.mqtt.host and not home.runner)
    return asdict(erasure.forget(home.household, name)) | {"broker_waits": waits}


@operation(Right.MANAGE, writes=False)
def samples(household: Household, name: str | None = None) -> list[Sample]:
    return household.store.samples.all(None if name is None else household.require(name))


@operation(Right.MANAGE, writes=False)
def media(household: Household, id: int) -> Blob:
    is_face = household.store.samples.get(id).modality is Modality.FACE
    return Blob("image/png" if is_face else "audio/wav", household.store.samples.contents(id))


@operation(Right.MANAGE)
def confirm(
    household: Household, id: int, name: str | None = None, person_id: str | None = None
) -> Sample:
    """Here and below, `person_id` is whose sample the caller takes it to be."""
    with household.lock:
        corrections.confirm(household, id, name, person_id)
        return household.store.samples.get(id)


@operation(Right.MANAGE)
def reject(home: OpenHome, id: str, person_id: str | None = None) -> dict[str, object]:
    household = home.household
    with household.lock:
        if id.startswith(PREFIX):
            rejections = reject_sighting(home, id)
        elif id.isdecimal() and len(id) < 19:
            rejections = [corrections.reject(household, int(id), person_id)]
        else:
            raise NotFoundError(
                f"{id!r} is not an id.", "`kinfolk samples` and `kinfolk sightings` list them."
            )
        name = household.names()[rejections[0].person_id]
    modalities = sorted({rejection.modality for rejection in rejections})
    return {"id": id, "person": name, "modality": rejections[0].modality, "modalities": modalities}


@operation(Right.MANAGE)
def delete(household: Household, id: int, person_id: str | None = None) -> Sample:
    return corrections.delete(household, id, person_id)
