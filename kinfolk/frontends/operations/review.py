"""Who is this? Unknown people, unsure voice commands, and members who need a confirmation."""

from kinfolk.daemon import questions
from kinfolk.daemon.open_home import OpenHome
from kinfolk.frontends.operation import Blob, Right, operation
from kinfolk.words import Modality


@operation(Right.MANAGE, writes=False)
def waiting(home: OpenHome) -> list[questions.Question]:
    return questions.questions(home)


@operation(Right.ASK, writes=False)
def unconfirmed(home: OpenHome) -> list[str]:
    """Return the names of the members who need a confirmation."""
    asked = questions.questions(home)
    return [question.person for question in asked if question.person is not None]


@operation(Right.MANAGE, writes=False)
def media(home: OpenHome, id: str, number: int) -> Blob:
    snippet = questions.snippet(home, id, number)
    is_face = snippet.modality is Modality.FACE
    return Blob("image/jpeg" if is_face else "audio/wav", snippet.contents)


@operation(Right.MANAGE)
def name(
    home: OpenHome, id: str, name: str, only: list[int] | None = None, twin: bool = False
) -> questions.Named:
    return questions.name(home, id, name, only, twin)


@operation(Right.MANAGE)
def dismiss(home: OpenHome, id: str) -> None:
    questions.dismiss(home, id)


@operation(Right.MANAGE)
def keep(home: OpenHome, id: str, only: list[int] | None = None) -> questions.Question:
    return questions.keep(home, id, only)
