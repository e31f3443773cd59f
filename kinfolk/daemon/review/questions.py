"""What a user is asked, and what each answer does: name it, dismiss it, or keep it for later."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from kinfolk.clock import now_s
from kinfolk.daemon.review.group import KEEP_S, Group, GroupKind
from kinfolk.daemon.review.groups import MAX_GROUPS
from kinfolk.errors import BadInputError, NotFoundError, RefusedError
from kinfolk.household.corrections import confirm_captures
from kinfolk.household.household import Household
from kinfolk.store.kept import Snippet
from kinfolk.values import Capture, Encounter
from kinfolk.words import Modality

MAX_KEPT = 10
MAX_NEWCOMERS = 4
"""Of the faces that came only once, which a television is full of, those who stayed longest."""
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


def offer_command(household: Household, encounter: Encounter, source: str) -> None:
    """Ask who spoke a voice command that was not named."""
    groups, calibration = household.groups, household.networks.voice_embedder.calibration
    with groups.lock:
        if not household.switch.paused:
            groups.overhear(encounter, source, calibration, now_s(), GroupKind.COMMAND)


def recall_kept(household: Household) -> None:
    """Have the daemon know the kept people again, so that they get no second group."""
    for group in household.groups.all():
        if group.kept:
            household.groups.remove(group)
    for group in map(Group.from_store, household.store.kept.all()):
        _embed(household, group)
        household.groups.add(group)


def hold(household: Household, ids: Collection[str]) -> None:
    """Go on asking these questions, however many newer ones come."""
    for group in household.groups.all():
        if group.id in ids:
            group.held_until_s = now_s() + HOLD_S


def questions(household: Household) -> list[Question]:
    """Return members first, then those who come most often."""
    _update(household)
    order = list(GroupKind).index
    groups = sorted(_asked(household), key=lambda g: (order(g.kind), -g.visits, -g.seen_s))
    newcomers = [g for g in groups if g.kind is GroupKind.VISITOR and g.visits == 1 and not g.kept]
    surplus = newcomers[MAX_NEWCOMERS:]
    return [_question(household, g) for g in groups if g.is_held or g not in surplus]


def snippet(household: Household, id: str, number: int) -> Snippet:
    return _numbered(_find(household, id), [number])[0]


def name(
    household: Household, id: str, typed: str, only: Collection[int] | None, twin: bool
) -> Named:
    """Give a group's snippets to a person, new or enrolled, if enrollment would take them."""
    with household.lock:
        group = _find(household, id)
        captures = []
        for chosen in list(group.snippets) if only is None else _numbered(group, only):
            media = chosen.media()
            captures.append(Capture(media, household.networks.embed(media), chosen.source))
        person, captures, notes = _checked(household, typed, captures, twin)
        is_new = household.find(person) is None
        if is_new:
            household.add(person, captures)
        else:
            confirm_captures(household, person, captures)
        _settle(household, group)
        household.groups.remove(group)
    faces = sum(capture.modality is Modality.FACE for capture in captures)
    return Named(id, person, is_new, faces, len(captures) - faces, notes)


def dismiss(household: Household, id: str) -> None:
    with household.lock:
        group = _find(household, id)
        _settle(household, group)
        household.groups.dismiss(group)


def keep(household: Household, id: str, only: Collection[int] | None) -> Question:
    """Write a group or a part of it to the store, where it stays until it is named or dismissed."""
    with household.lock:
        group = _find(household, id)
        if group.kind is GroupKind.MEMBER:
            raise RefusedError("Only unknown people can be kept. Confirm this one, or dismiss it.")
        chosen = list(group.snippets) if only is None else _numbered(group, only)
        if group.kept:
            if chosen != group.snippets:
                raise RefusedError("They are kept already. Leave some out when you name them.")
            return _question(household, group)
        if sum(other.kept for other in _asked(household)) >= MAX_KEPT:
            raise RefusedError(f"At most {MAX_KEPT} can be kept. Name or dismiss one first.")
        kept = group.narrowed(chosen)
        _embed(household, kept)
        household.store.kept.add(kept.for_store())
        household.groups.keep(kept)
        household.embed_kept()
        return _question(household, kept)


def _embed(household: Household, group: Group) -> None:
    leading = (s.media() for s in group.snippets if s.modality is group.modality)
    group.embeddings = [household.networks.embed(media) for media in leading]


def _asked(household: Household) -> list[Group]:
    if household.live is None:
        return [Group.from_store(kept) for kept in household.store.kept.all()]
    return [group for group in household.groups.all() if group.is_asked]


def _update(household: Household) -> None:
    """Ask about the members who drift, and no longer about someone who has since enrolled."""
    if household.live is None:
        return
    groups = household.groups
    # The questions are still shown, as they stand, while the pipeline is stuck.
    with suppress(TimeoutError), household.live.stepping(patient=False) as arbiter, groups.lock:
        groups.expire(now_s())
        at_once = 0 if household.switch.paused else MAX_GROUPS[GroupKind.MEMBER]
        drifting = dict(islice(arbiter.drifting().items(), at_once))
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


def _find(household: Household, id: str) -> Group:
    for group in _asked(household):
        if group.id == id:
            return group
    raise NotFoundError(
        "That person is not waiting for a name any more.",
        f"None has the id {id!r}, and `kinfolk review` lists those who wait.",
    )


def _numbered(group: Group, numbers: Collection[int]) -> list[Snippet]:
    snippets = list(group.snippets)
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


def _settle(household: Household, group: Group) -> None:
    """Clear what lies behind a question that has been answered."""
    if group.kept:
        household.store.kept.delete(group.id)
    if group.person_id is not None:
        with household.require_live().stepping() as arbiter:
            arbiter.forget(group.person_id)
            household.groups.remove(group)
