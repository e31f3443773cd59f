"""Erasing a member, wherever the household holds something of them."""

from kinfolk.daemon.household import Household
from kinfolk.daemon.review.questions import dismiss
from kinfolk.values import Capture


def dismiss_kept(household: Household, person_id: str) -> None:
    """Delete the kept groups that show a member, who was a visitor when they were kept."""
    for group in household.store.kept.all():
        media = (snippet.media() for snippet in group.snippets)
        captures = (Capture(m, household.networks.embed(m), "") for m in media)
        if any(household.galleries.judge(c).person_id == person_id for c in captures):
            dismiss(household, group.id)
