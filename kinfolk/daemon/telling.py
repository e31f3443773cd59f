"""The household's history in plain words."""

from collections.abc import Mapping

from kinfolk.store.history import Action, Change, Step
from kinfolk.words import Modality


def tell(change: Change, names: Mapping[str, str]) -> list[str]:
    first = change.steps[0]
    if first.action is not Action.ENROLLED:
        return [_tell_step(step, names) for step in change.steps]
    counts = {m: sum(step.modality is m for step in change.steps) for m in Modality}
    parts = [f"{n} {m} sample{'s' * (n > 1)}" for m, n in counts.items() if n]
    return [f"Enrolled {' and '.join(parts)} of {names[first.person_id]}."]


def _tell_step(step: Step, names: Mapping[str, str]) -> str:
    name = names[step.person_id]
    sample = f"{step.modality} sample {step.sample_id}"
    match step.action:
        case Action.LEARNED:
            return (
                f"Learned {sample} of {name} ({step.room}), taught by the {step.modality.other}: "
                f"the {step.modality.other} was sure ({step.teacher_confidence:.0%}), the "
                f"{step.modality} was not ({min(step.pupil_confidence or 0, 0.99):.0%}), and the "
                "lips moved with the speech."
            )
        case Action.RETIRED:
            return f"Let go of {sample} of {name}, the most like the others, to make room."
        case Action.CONFIRMED if step.was_person_id:
            return f"Moved {sample} from {names[step.was_person_id]} to {name}."
        case Action.CONFIRMED:
            return f"Confirmed {sample} as {name}."
        case _:
            what = f"a {step.modality} sighting" if step.sample_id is None else sample
            return f"Rejected {what}: it is not {name}."
