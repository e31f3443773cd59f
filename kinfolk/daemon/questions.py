"""What a user is asked, and what each answer does: name it, dismiss it, or keep it for later."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from kinfolk.clock import now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.review.group import KEEP_S, MAX_GROUPS, Group, GroupKind
from kinfolk.errors import BadInputError, NotFoundError, RefusedError, UnresponsiveError
from kinfolk.household.corrections import confirm_captures
from kinfolk.household.gallery_cache import embed_kept
from kinfolk.household.household import Household
from kinfolk.store.kept import Snippet
from kinfolk.values import Capture
from kinfolk.words import Modality

if TYPE_CHECKING:
    from kinfolk.arbiter.arbiter import Arbiter
    from kinfolk.daemon.review.groups import Groups

MAX_KEPT = 10
MAX_NEWCOMERS = 4
"""Of the faces that came only once: the latest, and those who stayed longest."""
HOLD_S = 600.0
"""How long a half-given answer is waited for once the page has stopped asking."""


@dataclass(frozen=True)
class Shown:
    number: int
    modality: Modality
    speech_s: float


@dataclass(frozen=True)
class Question:
    id: str
    kind: GroupKind
    person: str | None
    """The member who needs a confirmation."""
    rooms: Sequence[str]
    visits: int
    first_seen: float
    last_seen: float
    expires: float | None
    """None once it is kept."""
    snippets: Sequence[Shown]


@dataclass(frozen=True)
class Named:
    id: str
    person: str
    new: bool
    faces: int
    voices: int
    notes: Sequence[str]


def questions(home: OpenHome, answering: Collection[str] = ()) -> list[Question]:
    """Return members first, then those who come most often.

    Those that a user is `answering` go on being asked, however many newer ones come.
    """
    order = list(GroupKind).index
    groups = sorted(_asked(home, answering), key=lambda g: (order(g.kind), -g.visits, -g.seen_s))
    newcomers = [g for g in groups if g.kind is GroupKind.VISITOR and g.visits == 1 and not g.kept]
    latest = max((g for g in newcomers if g.announced), key=lambda g: g.first_s, default=None)
    newcomers.sort(key=lambda g: g is not latest)  # A stranger notice has just pointed to it.
    surplus = newcomers[MAX_NEWCOMERS:]
    return [_question(home.household, g) for g in groups if g.is_held or g not in surplus]


def snippet(home: OpenHome, id: str, number: int) -> Snippet:
    return _numbered(_find(home, id), [number])[0]


def name(home: OpenHome, id: str, typed: str, only: Collection[int] | None, twin: bool) -> Named:
    """Give a group's snippets to a person, new or enrolled, if enrollment would take them."""
    household = home.household
    with household.lock:
        group = _find(home, id)
        captures = []
        for chosen in _numbered(group, only):
            media = chosen.media()
            captures.append(Capture(media, household.networks.embed(media), chosen.source))
        person, captures, notes = _checked(household, typed, captures, twin)
        is_new = household.find(person) is None
        if is_new:
            household.add(person, captures)
        else:
            confirm_captures(household, person, captures)
        _settle(home, group, dismissed=False)
    faces = sum(capture.modality is Modality.FACE for capture in captures)
    return Named(id, person, is_new, faces, len(captures) - faces, notes)


def dismiss(home: OpenHome, id: str) -> None:
    with home.household.lock:
        _settle(home, _find(home, id), dismissed=True)


def keep(home: OpenHome, id: str, only: Collection[int] | None) -> Question:
    """Write a group or a part of it to the store, where it stays until it is named or dismissed."""
    household = home.household
    with household.lock:
        group = _find(home, id)
        if group.kind is GroupKind.MEMBER:
            raise RefusedError("Only unknown people can be kept. Confirm this one, or dismiss it.")
        chosen = _numbered(group, only)
        if group.kept:
            if chosen != group.snippets:
                raise RefusedError("They are kept already. Leave some out when you name them.")
            return _question(household, group)
        if len(household.store.kept.all()) >= MAX_KEPT:
            raise RefusedError(f"At most {MAX_KEPT} can be kept. Name or dismiss one first.")
        kept, runner = group.narrowed(chosen).embedded(household.networks), home.require_runner()
        household.store.kept.add(kept.for_store())
        embed_kept(household.store, household.networks)
        runner.thread.call(lambda: runner.state.groups.keep(kept))
        return _question(household, kept)


def _asked(home: OpenHome, answering: Collection[str] = (), update: bool = True) -> Sequence[Group]:
    if (runner := home.runner) is None:
        return [Group.from_store(kept) for kept in home.household.store.kept.all()]
    groups = runner.state.groups

    def publish() -> None:
        for group in (group for id in answering for group in groups.find(id)):
            group.held_until_s = now_s() + HOLD_S
        if update:
            _update(groups, runner.state.arbiter, home.control.paused)
        groups.publish()

    # The questions are still shown, as they stood, while the pipeline is stuck.
    with suppress(UnresponsiveError):
        runner.thread.call(publish, patient=False)
    return groups.asked


def _update(groups: "Groups", arbiter: "Arbiter", paused: bool) -> None:
    """Ask about the members who drift, and no longer about someone who has since enrolled."""
    groups.expire(now_s())
    drifting = dict(
        islice(arbiter.drifting().items(), 0 if paused else MAX_GROUPS[GroupKind.MEMBER])
    )
    for group in groups.all():
        if group.person_id is not None:
            if drifting.pop(group.person_id, None) is None:
                groups.remove(group)
        elif group.is_open and group.is_asked:
            verdict = arbiter.galleries.judge_embedding(group.modality, group.centre())
            if verdict.sure:
                groups.remove(group)
    for person_id, captures in drifting.items():
        snippets = [Snippet.of(capture) for capture in captures]
        groups.add(
            Group(GroupKind.MEMBER, now_s(), now_s(), snippets=snippets, person_id=person_id)
        )


def _question(household: Household, group: Group) -> Question:
    held = group.for_store()
    return Question(
        id=group.id,
        kind=group.kind,
        person=household.names().get(group.person_id or ""),
        rooms=held.rooms,
        visits=held.visits,
        first_seen=held.first_seen,
        last_seen=held.last_seen,
        expires=None if group.kept else held.last_seen + KEEP_S,
        snippets=[
            Shown(i, s.modality, round(s.speech_s, 1)) for i, s in enumerate(held.snippets, 1)
        ],
    )


def _find(home: OpenHome, id: str) -> Group:
    for group in _asked(home, update=False):
        if group.id == id:
            return group
    raise NotFoundError(
        "That person is not waiting for a name any more.",
        f"None has the id {id!r}, and `kinfolk review` lists those who wait.",
    )


def _numbered(group: Group, numbers: Collection[int] | None) -> list[Snippet]:
    snippets = group.snippets
    if numbers is None:
        return snippets
    if not numbers or not all(1 <= number <= len(snippets) for number in numbers):
        raise BadInputError(f"Choose among the faces and clips numbered 1 to {len(snippets)}.")
    return [snippets[number - 1] for number in sorted(set(numbers))]


def _checked(
    household: Household, typed: str, captures: Sequence[Capture], twin: bool
) -> tuple[str, list[Capture], list[str]]:
    """As in enrollment, a wrong voice beside the right face only costs the speech."""
    from kinfolk.household.enrollments import roster_for

    roster = roster_for(household, typed, twin)
    passed: list[Capture] = []
    notes = []
    for modality in Modality:
        if not (own := [capture for capture in captures if capture.modality is modality]):
            continue
        if (mismatch := roster.mismatch_of(modality, own)) is None:
            passed += own
        elif passed:
            whose = f"{mismatch.member}'s" if mismatch.member else f"unlike {roster.name}'s"
            notes.append(f"The voice was left out, because it is {whose}.")
        else:
            raise roster.refusal(f"This {modality}", mismatch)
    return roster.name, passed, notes


def _settle(home: OpenHome, group: Group, dismissed: bool) -> None:
    """Clear what lies behind a question that has been answered."""
    if group.kept:
        home.household.store.kept.delete(group.id)
    if (runner := home.runner) is None:
        return
    groups = runner.state.groups

    def clear() -> None:
        if group.person_id is not None:
            runner.state.arbiter.forget(group.person_id)
        for own in groups.find(group.id):
            (groups.dismiss if dismissed and own.person_id is None else groups.remove)(own)

    runner.thread.call(clear)
