"""Replacing a household with a backup."""

from kinfolk.errors import RefusedError
from kinfolk.files import MediaFile, open_contents
from kinfolk.household.household import Household, HouseholdChange
from kinfolk.store.backup import check_header, restore_backup


def restore(household: Household, file: MediaFile, replace: bool) -> None:
    with open_contents(file) as contents, household.lock:
        check_header(contents, file.name)
        if household.people and not replace:
            raise RefusedError(
                f"Restoring would delete those who are enrolled here "
                f"({', '.join(household.names().values())}).",
                "Add --replace to go ahead.",
            )
        household.erase_classifiers()  # First, so that a crash leaves none.
        restore_backup(household.store, contents.read(), file.name)
        household.announce(HouseholdChange(restored=True))
