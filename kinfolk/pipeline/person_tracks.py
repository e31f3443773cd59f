"""A name stays with a body, through the faces that it shows and while it shows none."""

from dataclasses import dataclass

from kinfolk.values import Box, Track, Verdict


@dataclass(frozen=True, eq=False)
class PersonTrack:
    """One person in view, as they stand now."""

    id: int
    box: Box
    verdict: Verdict
    face: Track | None = None
    """If one shows just now."""
    is_stranger: bool = False
    """Their face has had a fair chance, and is no member's."""
    is_tangled: bool = False
    """They are passing somebody, so for now the box may be the other's."""
