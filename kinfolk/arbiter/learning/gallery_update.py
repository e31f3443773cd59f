"""Which lessons become samples: diversity (guard 5) and validation before the update (guard 6)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

import numpy as np

from kinfolk.arbiter.learning.policy import Reason
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.gallery import Gallery
from kinfolk.arbiter.recognition.scoring import RULED_OUT
from kinfolk.head_pose import shows_profile
from kinfolk.values import Lesson, Probe, Reference, Vector
from kinfolk.words import Modality, Origin

QUOTA = {Modality.FACE: 10, Modality.VOICE: 40}
"""Learned samples a person. Enrolled and confirmed ones do not count."""
STRANGERS_TOLERATED = 0.01
"""The share of known strangers that a trial may newly name: none, until 100 are known."""
MAX_TRIED = 20
"""Enrolled samples a person that a trial judges."""

_Probe: TypeAlias = tuple[Vector, float, str | None]
"""An embedding, its seconds of speech, and a person's id or None for a stranger."""


@dataclass(frozen=True, eq=False)
class GalleryUpdate:
    learned: tuple[Lesson, ...] = ()
    dropped: tuple[int, ...] = ()
    """The ids of learned samples that make room."""
    refused: tuple[tuple[Lesson, Reason], ...] = ()

    def applied_to(self, galleries: Galleries) -> Galleries:
        """Return the galleries that storing it would give. New samples get ids of no store's."""
        first_id = min([0, *(r.sample_id for r in galleries.references)]) - 1
        references = [r for r in galleries.references if r.sample_id not in self.dropped]
        references += [as_reference(x, first_id - i) for i, x in enumerate(self.learned)]
        return galleries.refitted(references)


def plan_update(
    galleries: Galleries,
    lessons: Sequence[Lesson],
    strangers: Mapping[Modality, Sequence[Probe]],
) -> GalleryUpdate:
    """Return what to store and what to drop. With nothing learned, nothing needs a refit."""
    enrolled = {reference.person_id for reference in galleries.references}
    refused = {x: Reason.FORGOTTEN for x in lessons if x.person_id not in enrolled}
    new = {as_reference(x, -1 - i): x for i, x in enumerate(lessons) if x not in refused}
    kept: set[Reference] = set()
    for modality in Modality:
        present = [r for r in galleries.references if r.modality is modality]
        offered = sorted((r for r in new if r.modality is modality), key=lambda r: r.person_id)
        proposals = {}
        for person_id, group in groupby(offered, key=lambda r: r.person_id):
            candidates = list(group)
            own = [r for r in present if r.person_id == person_id]
            chosen = diversify(own, candidates, galleries.calibrations[modality].repeat_similarity)
            refused |= {new[r]: Reason.NOTHING_NEW for r in candidates if r not in chosen}
            if chosen != own:
                proposals[person_id] = chosen
        if proposals:
            present = _Trial(galleries, modality, strangers.get(modality, ())).run(
                present, proposals
            )
        kept.update(present)
    refused |= {
        x: Reason.FAILED_TRIAL for r, x in new.items() if r not in kept and x not in refused
    }
    return GalleryUpdate(
        learned=tuple(lesson for reference, lesson in new.items() if reference in kept),
        dropped=tuple(r.sample_id for r in galleries.references if r not in kept),
        refused=tuple(refused.items()),
    )


def as_reference(lesson: Lesson, sample_id: int) -> Reference:
    capture = lesson.capture
    return Reference(
        sample_id,
        lesson.person_id,
        capture.modality,
        Origin.LEARNED,
        capture.embedding[None],
        capture.speech_s,
        shows_profile(capture.media),
    )


def diversify(
    samples: Sequence[Reference], candidates: Sequence[Reference], repeat_similarity: float
) -> list[Reference]:
    """Add each candidate that repeats nothing. Past the quota, the most redundant one leaves."""
    chosen = list(samples)
    for candidate in candidates:
        rows = np.array([r.embeddings[0] for r in (*chosen, candidate)])
        if (rows[:-1] @ rows[-1] >= repeat_similarity).any():
            continue
        chosen.append(candidate)
        learned = [i for i, r in enumerate(chosen) if r.origin is Origin.LEARNED]
        if len(learned) > QUOTA[candidate.modality]:
            # Each row's highest cosine is its own, so the next is its nearest neighbour's.
            redundancy = np.sort(rows[learned] @ rows.T, axis=1)[:, -2].round(4)
            # Of two that are each other's nearest the newer leaves, which spares a refit.
            del chosen[max(zip(redundancy, learned, strict=True))[1]]
    return chosen


class _Trial:
    """Fits the gallery that would result, and compares it with the present one."""

    def __init__(
        self, galleries: Galleries, modality: Modality, strangers: Sequence[Probe]
    ) -> None:
        self._calibration, self._solver = galleries.calibrations[modality], galleries.solver
        self._rejections = [r for r in galleries.rejections if r.modality is modality]
        anchors: dict[str, list[Reference]] = {}
        for r in galleries.references:
            if r.modality is modality and r.origin is not Origin.LEARNED:
                anchors.setdefault(r.person_id, []).append(r)
        enrolled = (r for own in anchors.values() for r in own[-MAX_TRIED:])
        self._enrolled = [(r.embeddings[0], r.speech_s, r.person_id) for r in enrolled]
        self._strangers = [(s.embedding, s.speech_s, None) for s in strangers]
        self._before = galleries.fitted.get(modality)
        self._stored = set(galleries.references)

    def run(
        self, present: list[Reference], proposals: Mapping[str, list[Reference]]
    ) -> list[Reference]:
        """Apply the proposals that pass: all at once if they can, and otherwise by halves."""
        proposed = [r for r in present if r.person_id not in proposals]
        proposed += [r for chosen in proposals.values() for r in chosen]
        if self._passes(proposed):
            return proposed
        items = list(proposals.items())
        for half in (items[::2], items[1::2]) if len(items) > 1 else ():
            present = self.run(present, dict(half))
        return present

    def _passes(self, references: Sequence[Reference]) -> bool:
        after = Gallery.fit(references, self._rejections, self._calibration, self._solver)
        return (
            self._spoiled(after, self._enrolled) == 0
            and self._spoiled(after, self._strangers) <= STRANGERS_TOLERATED * len(self._strangers)
            and not any(map(self._was_rejected, set(references) - self._stored))
        )

    def _was_rejected(self, new: Reference) -> bool:
        """A gallery always refuses what was rejected, but only for a person whom it holds."""
        own = [r.embedding for r in self._rejections if r.person_id == new.person_id]
        if own and self._before and new.person_id in self._before.people:
            verdict = self._before.judge(new.embeddings[:1], new.speech_s)[0]
            return verdict.log_odds[new.person_id] <= RULED_OUT
        return any(e @ new.embeddings[0] > self._calibration.same_similarity for e in own)

    def _spoiled(self, after: Gallery, probes: Sequence[_Probe]) -> int:
        """Count the probes that are judged rightly now, and would not be."""
        now, then = _as_labelled(self._before, probes), _as_labelled(after, probes)
        return sum(was and not would for was, would in zip(now, then, strict=True))


def _as_labelled(gallery: Gallery | None, probes: Sequence[_Probe]) -> list[bool]:
    if not (gallery and probes):
        return [label is None for *_, label in probes]
    embeddings, speech_s, labels = zip(*probes, strict=True)
    verdicts = gallery.judge(np.array(embeddings), speech_s)
    return [verdict.person_id == label for verdict, label in zip(verdicts, labels, strict=True)]
