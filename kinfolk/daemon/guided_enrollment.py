"""A guided sitting with a room's own sensors."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import count

from kinfolk.clock import now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.pause_watch import PauseWatch
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.enrollment.guided.check import Recogniser
from kinfolk.enrollment.guided.session import Sitting
from kinfolk.enrollment.progress import Progress, Stage
from kinfolk.enrollment.prompts import NO_SENSOR
from kinfolk.errors import UnavailableError
from kinfolk.household.enrollments import roster_for, store_enrollment
from kinfolk.household.gallery_cache import as_if_enrolled
from kinfolk.household.household import Household
from kinfolk.household.offsets import perception_of, store_offset
from kinfolk.results import Enrolled
from kinfolk.sensing.events import Tick
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import describe
from kinfolk.sources.live.inbox import Inbox
from kinfolk.values import Capture

_PROGRESS_EVERY_S = 0.125


def guide(
    home: OpenHome, name: str, room: Room, twin: bool, jpeg: bool
) -> Generator[Progress | Enrolled]:
    """Yield progress several times a second, and last the result.

    Closing it stores nothing, and neither does a pause that begins before it has ended.
    """
    household, control, inbox = home.household, home.control, Inbox()
    if not room.sources:
        raise UnavailableError(f"The room {room.name} has no sensors.", NO_SENSOR)
    networks = household.networks.load()  # A damaged model must not end a sitting halfway.
    sources = {modality: describe(source) for modality, source in room.sources.items()}
    with control.enrolling(room) as pause:
        roster, perception = roster_for(household, name, twin), perception_of(household, room)
        rehearse = partial(_rehearse, household, roster.name)
        sitting = Sitting(networks, perception, roster, sources, rehearse)
        with control.lend(room.name):
            with control.borrow(room, inbox, pause):
                yield from _sit(sitting, inbox, control, pause, jpeg)
            yield sitting.progress(jpeg)  # The last chance to notice that the client has gone.
            with pause.storing():
                enrolled = store_enrollment(
                    household, roster, sitting.kept, (), sitting.notes(), sitting.check.results
                )
            with household.store.database.transaction():
                if not pause.interrupted:
                    store_offset(household, room, perception.offset)
    yield enrolled


def _sit(
    sitting: Sitting, inbox: Inbox, control: SensorControl, pause: PauseWatch, jpeg: bool
) -> Iterator[Progress]:
    shown_s = 0.0
    while sitting.step is not Stage.DONE:
        delivery = inbox.get(_PROGRESS_EVERY_S)
        control.poll()
        pause.stop_if_interrupted()
        sitting.take(delivery[1] if delivery else Tick(now_s()))
        if pause.asked_to_end:
            sitting.stop()
        if now_s() - shown_s >= _PROGRESS_EVERY_S:
            shown_s = now_s()
            yield sitting.progress(jpeg)


def _rehearse(household: Household, name: str, captures: Sequence[Capture]) -> Recogniser:
    """Fit the galleries that storing these would give, so that Ctrl-C can still leave nothing."""
    person_id = household.find(name) or "newcomer"
    networks = household.networks
    references = household.references() + as_if_enrolled(
        person_id, captures, networks, count(-1, -1)
    )
    galleries = household.fit(references)
    return lambda capture: galleries.judge(capture).person_id == person_id
