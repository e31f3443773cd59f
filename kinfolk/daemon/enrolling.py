"""Enrolling into a household: from files, or in a guided sitting with a room's sensors."""

import threading
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from kinfolk.arbiter.galleries import Galleries
from kinfolk.clock import now_s
from kinfolk.daemon.household import Household
from kinfolk.daemon.regions import ignored
from kinfolk.enrollment.checking import Recogniser
from kinfolk.enrollment.importing import Problem, import_files
from kinfolk.enrollment.likeness import speech_in
from kinfolk.enrollment.needs import hint
from kinfolk.enrollment.progress import Progress, Step
from kinfolk.enrollment.prompts import NO_SENSOR
from kinfolk.enrollment.roster import Roster
from kinfolk.enrollment.sitting import Sitting
from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.files import MediaFile
from kinfolk.names import clean_name
from kinfolk.sensing.events import Tick
from kinfolk.sensing.live.inbox import Inbox
from kinfolk.sensing.live.sensors import Sensors
from kinfolk.sensing.live.sources import describe
from kinfolk.sensing.senses import Senses
from kinfolk.settings import Room
from kinfolk.values import Capture, Reference
from kinfolk.words import Modality, Origin

_PROGRESS_EVERY_S = 0.125
_stop_requests: dict[str, threading.Event] = {}
"""One for each room that has a sitting."""


@dataclass(frozen=True)
class Enrolled:
    """What one enrollment added. With nothing added and nobody of that name, `id` is None."""

    person: str
    id: str | None
    faces: int
    voices: int
    speech_s: float
    problems: Sequence[Problem]
    notes: Sequence[str]
    hint: str | None
    recognised: Mapping[Modality, bool | None]
    """A sitting's closing check. None where nothing came to check with."""


def roster_for(household: Household, name: str, twin: bool = False) -> Roster:
    with household.lock:
        names, person_id = household.names(), household.find(name)
        others: defaultdict[str, list[Reference]] = defaultdict(list)
        for reference in () if twin else household.references():
            if reference.person_id != person_id:
                others[names[reference.person_id]].append(reference)
        return Roster(
            names[person_id] if person_id else clean_name(name),
            household.captures(person_id) if person_id else (),
            others,
            household.networks.calibrations,
            person_id,
            twin,
        )


def enroll_files(
    household: Household, name: str, files: Iterable[MediaFile], twin: bool
) -> Enrolled:
    roster, offset = roster_for(household, name, twin), household.clock_offset(None)
    before = offset.saved()
    harvest = import_files(files, household.networks, roster, offset)
    enrolled = store_enrollment(
        household, roster, harvest.captures, harvest.problems, harvest.notes, {}
    )
    if harvest.captures and offset.saved() != before:
        household.keep_clock_offset(None, offset)
    return enrolled


def guide(
    household: Household, name: str, room: Room, twin: bool
) -> Generator[Progress | Enrolled]:
    """Yield progress several times a second, and last the result. Closing it stores nothing."""
    named = {Modality.FACE: room.camera, Modality.VOICE: room.microphone}
    sources = {modality: describe(source) for modality, source in named.items() if source}
    if not sources:
        raise UnavailableError(f"The room {room.name} has no sensors.\n{NO_SENSOR}")
    roster, offset = roster_for(household, name, twin), household.clock_offset(room)
    senses = Senses(household.networks, room.name, offset, ignored(household.store, room))
    rehearse = partial(_rehearse, household, roster.name)
    sitting = Sitting(household.networks, senses, roster, sources, rehearse)
    inbox = Inbox()
    with only_sitting(room) as stop, household.lend(room):
        with closing(Sensors(room, inbox)):
            shown_s = 0.0
            while sitting.step is not Step.DONE:
                delivery = inbox.get(_PROGRESS_EVERY_S)
                sitting.take(delivery[1] if delivery else Tick(now_s()))
                if stop.is_set():
                    sitting.stop()
                if now_s() - shown_s >= _PROGRESS_EVERY_S:
                    shown_s = now_s()
                    yield sitting.progress()
        yield sitting.progress()  # The last chance to notice that the client has gone.
        enrolled = store_enrollment(
            household, roster, sitting.kept, (), sitting.notes(), sitting.check.results
        )
        household.keep_clock_offset(room, offset)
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


def store_enrollment(
    household: Household,
    roster: Roster,
    captures: Sequence[Capture],
    problems: Sequence[Problem],
    notes: Sequence[str],
    recognised: Mapping[Modality, bool | None],
) -> Enrolled:
    with household.lock:
        roster = _brought_up_to_date(household, roster, captures)
        person_id = household.add(roster.name, captures) if captures else roster.person_id
    faces = sum(capture.modality is Modality.FACE for capture in captures)
    return Enrolled(
        person=roster.name,
        id=person_id,
        faces=faces,
        voices=len(captures) - faces,
        speech_s=round(speech_in(captures), 1),
        problems=problems,
        notes=notes,
        hint=hint(roster.name, [*roster.own, *captures]) if person_id else None,
        recognised=recognised,
    )


def _brought_up_to_date(household: Household, old: Roster, captures: Sequence[Capture]) -> Roster:
    """Others may have enrolled, renamed or forgotten somebody while the captures were taken."""
    name = household.names().get(old.person_id) if old.person_id else old.name
    if name is None:
        raise RefusedError(f"{old.name} was forgotten in the meantime. Nothing was added.")
    new = roster_for(household, name, old.twin)
    for modality in Modality:
        mismatch = new.mismatch_of(modality, captures)
        if mismatch and not old.mismatch_of(modality, captures):
            raise RefusedError(f"This {modality} {new.explain(mismatch)} Nothing was added.")
    return new
