"""The faces and clips of one person who waits for a name, and how alike another one is."""

import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from kinfolk.arbiter.vectors import unit
from kinfolk.clock import now_s
from kinfolk.embeddings.interface import Networks
from kinfolk.store.kept import KeptGroup, Snippet
from kinfolk.values import Capture, Vector
from kinfolk.words import Modality

VISIT_GAP_S = 600.0
"""Someone who is back after this long has come again."""
LINGERS_S = 10.0
"""A face that was in view for this long is more than a passer-by."""
KEEP_S = 8 * 86_400.0
"""Someone who comes once a week is still remembered."""
MAX_CLIPS = 3
CLIP_RANGE_S = (1.5, 10.0)
"""Shorter speech says too little of its speaker, and longer speech takes too much memory."""


class GroupKind(StrEnum):
    MEMBER = "member"
    """Still recognised, but never surely."""
    VISITOR = "visitor"
    COMMAND = "command"
    """A voice that spoke to the assistant, and was not named."""
    VOICE = "voice"
    """A voice in a room that has no camera."""


MAX_GROUPS = {GroupKind.VISITOR: 20, GroupKind.VOICE: 4, GroupKind.COMMAND: 6, GroupKind.MEMBER: 3}


@dataclass(eq=False)
class Group:
    """Snippets are only ever appended, so that a number always means the one that a user saw."""

    kind: GroupKind
    first_s: float
    last_s: float
    id: str = field(default_factory=lambda: secrets.token_hex(3))
    rooms: list[str] = field(default_factory=list)
    visits: int = 1
    seen_s: float = 0.0
    snippets: list[Snippet] = field(default_factory=list)
    embeddings: list[Vector] = field(default_factory=list)
    """Of the snippets in the leading modality. They outlast a dismissal, to keep it quiet."""
    taken_this_visit: int = 0
    person_id: str | None = None
    kept: bool = False
    dismissed: bool = False
    announced: bool = False
    """A stranger notice points to it."""
    held_until_s: float = -math.inf

    @classmethod
    def from_store(cls, kept: KeptGroup) -> "Group":
        shift_s = now_s() - time.time()
        return cls(
            GroupKind(kept.kind),
            kept.first_seen + shift_s,
            kept.last_seen + shift_s,
            kept.id,
            list(kept.rooms),
            kept.visits,
            snippets=list(kept.snippets),
            kept=True,
        )

    def for_store(self) -> KeptGroup:
        shift_s = time.time() - now_s()
        first, last = round(self.first_s + shift_s), round(self.last_s + shift_s)
        rooms, snippets = tuple(self.rooms), tuple(self.snippets)
        return KeptGroup(self.id, self.kind, rooms, self.visits, first, last, snippets)

    @property
    def modality(self) -> Modality:
        """The one by which the person is known again."""
        return Modality.FACE if self.kind is GroupKind.VISITOR else Modality.VOICE

    @property
    def is_open(self) -> bool:
        """A kept group stays as the user saw it."""
        return not (self.kept or self.dismissed)

    @property
    def is_held(self) -> bool:
        """A user has begun to answer, so no newer group may push it out."""
        return now_s() < self.held_until_s

    @property
    def is_asked(self) -> bool:
        """Whether it is worth a user's attention."""
        returns = self.announced or self.visits > 1 or self.seen_s >= LINGERS_S
        return not self.dismissed and (
            self.kept or returns or self.kind in (GroupKind.COMMAND, GroupKind.MEMBER)
        )

    def count(self, modality: Modality) -> int:
        return sum(snippet.modality is modality for snippet in self.snippets)

    def meet(self, room: str, at_s: float) -> None:
        if at_s - self.last_s >= VISIT_GAP_S:
            self.visits += 1
            self.taken_this_visit = 0
        self.last_s = at_s
        if room not in self.rooms:
            self.rooms.append(room)

    def take(self, capture: Capture) -> None:
        self.snippets.append(Snippet.of(capture))
        self.embeddings.append(capture.embedding)
        self.taken_this_visit += 1

    def narrowed(self, snippets: Sequence[Snippet]) -> "Group":
        """Return a copy with only these, yet to be embedded. A visitor with no face is a voice."""
        has_lead = any(snippet.modality is self.modality for snippet in snippets)
        kind = self.kind if has_lead else GroupKind.VOICE
        return replace(self, kind=kind, snippets=list(snippets), embeddings=[])

    def embedded(self, networks: Networks) -> "Group":
        leading = (s.media() for s in self.snippets if s.modality is self.modality)
        return replace(self, embeddings=[networks.embed(media) for media in leading])

    def centre(self) -> Vector:
        return unit(np.sum(self.embeddings, axis=0))
