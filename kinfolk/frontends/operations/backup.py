"""Backing up a household, and restoring one."""

from collections.abc import Iterable

from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.frontends.operation import Blob, Right, operation
from kinfolk.household.backup import restore as restore_household
from kinfolk.household.household import Household
from kinfolk.results import Person
from kinfolk.store.backup import make_backup


@operation(Right.MANAGE, writes=False)
def backup(household: Household) -> Blob:
    return Blob("application/octet-stream", make_backup(household.store))


@operation(Right.MANAGE)
def restore(
    household: Household, files: Iterable[MediaFile], replace: bool = False
) -> list[Person]:
    if (file := next(iter(files), None)) is None:
        raise BadInputError("No backup was sent.")
    with household.lock:
        restore_household(household, file, replace)
        return household.people
