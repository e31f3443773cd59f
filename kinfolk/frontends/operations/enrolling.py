"""Enrolling a person, from files or in a guided sitting."""

from collections.abc import Generator, Iterable

from kinfolk.daemon import guided_enrollment
from kinfolk.daemon.open_home import OpenHome
from kinfolk.enrollment.progress import Progress
from kinfolk.errors import DeniedError
from kinfolk.files import MediaFile
from kinfolk.frontends.operation import Right, operation
from kinfolk.household import enrollments
from kinfolk.household.household import Household
from kinfolk.results import Enrolled
from kinfolk.settings import with_sensors


@operation(Right.MANAGE)
def enroll(
    household: Household, files: Iterable[MediaFile], name: str, twin: bool = False
) -> Enrolled:
    return enrollments.enroll_files(household, name, files, twin)


@operation(Right.MANAGE)
def guide(
    home: OpenHome,
    caller: Right,
    name: str,
    room: str = "",
    camera: str | None = None,
    microphone: str | None = None,
    twin: bool = False,
    jpeg: bool = False,
) -> Generator[Progress | Enrolled]:
    own = home.household.settings.room(room)
    chosen = with_sensors(own, camera, microphone)
    # A source is opened with the daemon's rights, and the preview would show what it holds.
    switched_off_at_most = chosen.camera in (own.camera, None) and chosen.microphone in (
        own.microphone,
        None,
    )
    if caller < Right.OWN and not switched_off_at_most:
        raise DeniedError(
            "Only root and the daemon's own account may name a sensor. Choose a room with --room."
        )
    yield from guided_enrollment.guide(home, name, chosen, twin, jpeg)


@operation(Right.MANAGE)
def stop(home: OpenHome, room: str = "") -> None:
    home.control.end_enrollment(home.household.settings.room(room))
