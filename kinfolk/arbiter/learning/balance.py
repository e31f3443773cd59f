"""Class balance: keeps a room's sound from becoming the mark of the member who was taught it."""

from collections import Counter

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.words import Modality, Origin


def lags_behind(person_id: str | None, galleries: Galleries) -> bool:
    """Whether another member has more learned voices.

    If only the members who were hard to hear have samples from a room, anybody who talks in it
    sounds like one of them.
    """
    learned = Counter[str | None](
        reference.person_id
        for reference in galleries.references
        if reference.modality is Modality.VOICE and reference.origin is Origin.LEARNED
    )
    return learned[person_id] < max(learned.values(), default=0)
