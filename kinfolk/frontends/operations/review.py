"""Who is this? Unknown people, unsure voice commands, and members who need a confirmation."""

from kinfolk.daemon.review import questions
from kinfolk.frontends.operation import Blob, Right, operation
from kinfolk.household.household import Household
from kinfolk.words import Modality


@operation(Right.MANAGE, writes=False)
def waiting(household: Household) -> list[questions.Question]:
    return questions.questions(household)


@operation(Right.ASK, writes=False)
def unconfirmed(household: Household) -> list[str]:
    """Return the names of the members who need a confirmation."""
    asked = questions.questions(household)
    return [question.person for question in asked if question.person is not None]


@operation(Right.MANAGE, writes=False)
def media(household: Household, id: str, number: int) -> Blob:
    snippet = questions.snippet(household, id, number)
    is_face = snippet.modality is Modality.FACE
    return Blob("image/jpeg" if is_face else "audio/wav", snippet.contents)


@operation(Right.MANAGE)
def name(
    household: Household, id: str, name: str, only: list[int] | None = None, twin: bool = False
) -> questions.Named:
    return questions.name(household, id, name, only, twin)


@operation(Right.MANAGE)
def dismiss(household: Household, id: str) -> None:
    questions.dismiss(household, id)


@operation(Right.MANAGE)
def keep(household: Household, id: str, only: list[int] | None = None) -> questions.Question:
    return questions.keep(household, id, only)
