"""Backing up a household, and restoring one."""

from collections.abc import Iterable

from kinfolk.daemon.review.questions import recall_kept
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile, open_contents
from kinfolk.frontends.operation import Blob, Right, operation
from kinfolk.household import zones
from kinfolk.household.household import Household
from kinfolk.store.backup import check_header, make_backup, restore_backup
from kinfolk.store.people import Person


@operation(Right.MANAGE, writes=False)
def backup(household: Household) -> Blob:
    return Blob("application/octet-stream", make_backup(household.store))


@operation(Right.MANAGE)
def restore(
    household: Household, files: Iterable[MediaFile], replace: bool = False
) -> list[Person]:
    if (file := next(iter(files), None)) is None:
        raise BadInputError("No backup was sent.")
    with open_contents(file) as contents, household.lock:
        check_header(contents, file.name)
        if household.people and not replace:
            raise RefusedError(
                f"Restoring would delete those who are enrolled here "
                f"({', '.join(household.names().values())}).",
                "Add --replace to go ahead.",
            )
        restore_backup(household.store, contents.read(), file.name)
        household.refresh()
        zones.follow_store(household)
        if household.live:
            household.live.learner.drop_lessons()  # They rest on the galleries that were replaced.
            recall_kept(household)
        return household.people
