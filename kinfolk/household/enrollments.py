"""Enrolling into a household: reading files, and storing what any kind of enrollment took."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.enrollment.files.importer import import_files
from kinfolk.enrollment.needs import hint
from kinfolk.enrollment.roster import Roster
from kinfolk.errors import RefusedError
from kinfolk.files import MediaFile
from kinfolk.household.household import Household
from kinfolk.names import clean_name
from kinfolk.results import Enrolled, Problem
from kinfolk.values import Capture, Reference
from kinfolk.words import Modality, Origin


def roster_for(household: Household, name: str, twin: bool = False) -> Roster:
    with household.lock:
        names, person_id = household.names(), household.find(name)
        others: defaultdict[str, list[Reference]] = defaultdict(list)
        own, samples = [], household.store.samples
        for reference in household.references():
            if reference.person_id != person_id:
                others[names[reference.person_id]].append(reference)
            elif reference.origin is not Origin.LEARNED:
                id = reference.sample_id
                own.append(
                    Capture(samples.media(id), reference.embeddings[0], samples.get(id).source)
                )
        return Roster(
            names[person_id] if person_id else clean_name(name),
            own,
            others,
            household.networks.calibrations,
            person_id,
            twin,
        )


def enroll_files(
    household: Household, name: str, files: Iterable[MediaFile], twin: bool
) -> Enrolled:
    roster = roster_for(household, name, twin)
    harvest = import_files(files, household.networks, roster)
    return store_enrollment(
        household, roster, harvest.captures, harvest.problems, harvest.notes, {}
    )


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
            raise new.refusal(f"This {modality}", mismatch)
    return new
