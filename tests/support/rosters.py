"""Households for enrollment to check a newcomer against, with no store behind them."""

from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.enrollment.roster import Roster
from kinfolk.values import Reference
from kinfolk.words import Origin


def roster(calibrations, own=(), **others):
    """The person being enrolled is called Kim. Each keyword is a member, with their captures."""
    members = {name: references(name, captures) for name, captures in others.items()}
    return Roster("Kim", own, members, calibrations)


def references(person_id, captures):
    return [
        Reference(i, person_id, c.modality, Origin.ENROLLED, c.embedding[None], speech_in([c]))
        for i, c in enumerate(captures)
    ]
