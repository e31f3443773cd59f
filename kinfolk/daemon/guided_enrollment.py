"""A guided sitting with a room's own sensors."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.clock import now_s
from kinfolk.daemon.pause_watch import PauseWatch
from kinfolk.enrollment.guided.check import Recogniser
from kinfolk.enrollment.guided.session import Sitting
from kinfolk.enrollment.progress import Progress, Stage
from kinfolk.enrollment.prompts import NO_SENSOR
from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.household.enrollments import Enrolled, roster_for, store_enrollment
from kinfolk.household.household import Household
from kinfolk.sensing.events import Tick
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import describe
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.sensors import Sensors
from kinfolk.values import Capture, Reference
from kinfolk.words import Modality, Origin

_PROGRESS_EVERY_S = 0.125
_stop_requests: dict[str, threading.Event] = {}
"""One for each room that has a sitting."""


def guide(
    household: Household, name: str, room: Room, twin: bool
) -> Generator[Progress | Enrolled]:
    """Yield progress several times a second, and last the result.

    Closing it stores nothing, and neither does a pause that begins before it has ended.
    """
    with household.switch.watch() as pause:
        yield from _sit(household, name, room, twin, pause)


def _sit(
    household: Household, name: str, room: Room, twin: bool, pause: PauseWatch
) -> Generator[Progress | Enrolled]:
    named = {Modality.FACE: room.camera, Modality.VOICE: room.microphone}
    sources = {modality: describe(source) for modality, source in named.items() if source}
    if not sources:
        raise UnavailableError(f"The room {room.name} has no sensors.\n{NO_SENSOR}")
    roster, offset = roster_for(household, name, twin), household.av_offset(room)
    perception = household.perception(room, offset)
    rehearse = partial(_rehearse, household, roster.name)
    sitting = Sitting(household.networks, perception, roster, sources, rehearse)
    inbox = Inbox()
    with only_sitting(room) as stop, household.lend(room):
        household.switch.poll()  # A command may have begun while the models loaded.
        with pause.holding(lambda: closing(Sensors(room, inbox))):
            shown_s = 0.0
            while sitting.step is not Stage.DONE:
                delivery = inbox.get(_PROGRESS_EVERY_S)
                household.switch.poll()
                pause.stop_if_interrupted()
                sitting.take(delivery[1] if delivery else Tick(now_s()))
                if stop.is_set():
                    sitting.stop()
                if now_s() - shown_s >= _PROGRESS_EVERY_S:
                    shown_s = now_s()
                    yield sitting.progress()
        yield sitting.progress()  # The last chance to notice that the client has gone.
        with pause.storing():
            enrolled = store_enrollment(
                household, roster, sitting.kept, (), sitting.notes(), sitting.check.results
            )
        with household.store.database.transaction():
            if not pause.interrupted:
                household.keep_av_offset(room, offset)
    yield enrolled


def stop_sitting(room: Room) -> None:
    """Have a room's sitting end now and keep what it has."""
    if stop := _stop_requests.get(room.name):
        stop.set()


@contextmanager
def only_sitting(room: Room) -> Iterator[threading.Event]:
    stop = threading.Event()
    if _stop_requests.setdefault(room.name, stop) is not stop:
        raise RefusedError(f"Somebody is being enrolled in {room.name}. Wait until they are done.")
    try:
        yield stop
    finally:
        del _stop_requests[room.name]


def _rehearse(household: Household, name: str, captures: Sequence[Capture]) -> Recogniser:
    """Fit the galleries that storing these would give, so that Ctrl-C can still leave nothing."""
    person_id = household.find(name) or "newcomer"
    references = household.references() + [
        Reference(
            -1 - i, person_id, c.modality, Origin.ENROLLED, household.embeddings(c), speech_in([c])
        )
        for i, c in enumerate(captures)
    ]
    calibrations = household.networks.calibrations
    galleries = Galleries.fit(references, household.rejections(), calibrations)
    return lambda capture: galleries.judge(capture).person_id == person_id
