"""The household's history in plain words."""

import time
from collections.abc import Mapping

from kinfolk.store.history import Action, Change, Step
from kinfolk.words import Modality


def tell(change: Change, names: Mapping[str, str], ids: bool = True) -> list[str]:
    """Samples' `ids` are for commands to take. The page shows the samples themselves."""
    first = change.steps[0]
    if first.action is Action.REJECTED and first.sample_id is None:
        what = " and the ".join(step.modality for step in change.steps)
        where = f" in {first.room}" if first.room else ""
        return [f"Rejected the {what} taken for {names[first.person_id]}{where}{_when(first)}."]
    if first.action is not Action.ENROLLED:
        return [_tell_step(step, names, ids) for step in change.steps]
    counts = {m: sum(step.modality is m for step in change.steps) for m in Modality}
    parts = [f"{n} {m} sample{'s' * (n > 1)}" for m, n in counts.items() if n]
    return [f"Enrolled {' and '.join(parts)} of {names[first.person_id]}."]


def _tell_step(step: Step, names: Mapping[str, str], ids: bool) -> str:
    name = names[step.person_id]
    sample = f"{step.modality} sample {step.sample_id}" if ids else f"a {step.modality} sample"
    match step.action:
        case Action.LEARNED:
            return f"Learned {sample} of {name} ({step.room}), {_tell_teacher(step)}."
        case Action.RETIRED:
            return f"Let go of {sample} of {name}, the most like the others, to make room."
        case Action.SET_ASIDE:
            return f"Set aside {sample} of {name}: it was not upright, and may be somebody else."
        case Action.CONFIRMED if step.was_person_id:
            return f"Moved {sample} from {names[step.was_person_id]} to {name}."
        case Action.CONFIRMED:
            return f"Confirmed {sample} as {name}."
        case _:
            taken = f", {step.was_origin} from {step.source}{_when(step)}" if step.source else ""
            if step.action is Action.DELETED:
                return f"Deleted {sample} of {name}{taken}."
            return f"Rejected {sample}{taken}: it is not {name}."


def _tell_teacher(step: Step) -> str:
    teacher, pupil = step.taught_by, step.modality
    sure = f"{step.teacher_confidence:.0%}"
    if teacher is not pupil:
        return (
            f"taught by the {teacher}: the {teacher} was sure ({sure}), the {pupil} was not "
            f"({min(step.pupil_confidence or 0, 0.99):.0%}), and the lips moved with the speech"
        )
    if teacher is Modality.FACE:
        return (
            f"taught by the face itself: another look at it was sure ({sure}), and the camera "
            "followed it from the one look to the other"
        )
    return f"taught by the voice itself: it closely matched enrolled or confirmed samples ({sure})"


def tell_undoing(change: Change, names: Mapping[str, str]) -> str | None:
    """Say what `undo` does to a change, or None if it leaves that kind alone."""
    first = change.steps[0]
    people = " and ".join(sorted({names[step.person_id] for step in change.steps}))
    count = sum(step.action is first.action for step in change.steps)
    samples = f"{count} sample{'s' * (count > 1)}"
    match first.action:
        case Action.LEARNED:
            back = " Those that made room come back." * (count < len(change.steps))
            return f"Removes {samples} learned of {people}.{back}"
        case Action.SET_ASIDE:
            return f"Brings back {samples} of {people}."
        case Action.CONFIRMED if first.was_person_id:
            earlier = names[first.was_person_id]
            return f"Moves a {first.modality} sample from {people} back to {earlier}."
        case Action.CONFIRMED if first.was_origin:
            return f"Makes a {first.modality} sample of {people} a learned one again."
        case Action.CONFIRMED:
            return f"Removes {samples} confirmed as {people}."
        case Action.REJECTED:
            what = " or ".join(step.modality for step in change.steps)
            gone = " The sample itself stays deleted." * (first.sample_id is not None)
            return f"Lets a {what} like the rejected one be taken for {people} again.{gone}"
        case _:
            return None


def _when(step: Step) -> str:
    if step.sensed_at is None:
        return ""
    return time.strftime(" on %Y-%m-%d at %H:%M:%S", time.localtime(step.sensed_at))
