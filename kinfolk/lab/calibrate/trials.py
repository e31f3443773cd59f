"""Seeded households of every kind, each with the members and strangers who are tried on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice, product

import numpy as np
from numpy.typing import NDArray

from kinfolk.arbiter.recognition.gallery import Gallery
from kinfolk.arbiter.recognition.scoring import CALIBRATED_PEOPLE
from kinfolk.calibration import Calibration
from kinfolk.lab.corpus.households import as_references, draw
from kinfolk.lab.corpus.subjects import COMMAND_S, SHORT_S, Subject
from kinfolk.values import Vector, Verdict
from kinfolk.words import Origin

HOUSEHOLDS = 72
MAX_STRANGER_PROBES = 600
_SIZES = (CALIBRATED_PEOPLE, 2, CALIBRATED_PEOPLE, 1)
_KINDS = ((None, False), (None, True), (1, False))
"""How many enrolled samples are used, and whether degraded ones have been learned."""


@dataclass(frozen=True, eq=False)
class Trial:
    gallery: Gallery
    embeddings: Vector
    speech_s: NDArray[np.float64]
    owners: NDArray[np.int_]
    """Each probe's place among the gallery's people, or -1 for a stranger."""
    ordinary: NDArray[np.bool_]
    """Neither degraded nor cut short."""

    def longest_strangers(self) -> "Trial":
        """Keep the strangers' whole sentences, or if all are degraded, their longer pieces."""
        long = self.ordinary if self.ordinary.any() else self.speech_s >= COMMAND_S
        kept = long & (self.owners < 0)
        rows, lengths_s = self.embeddings[kept], self.speech_s[kept]
        return Trial(self.gallery, rows, lengths_s, self.owners[kept], self.ordinary[kept])

    def verdicts(self, calibration: Calibration) -> list[Verdict]:
        """Judge by other weights and gates, with the same directions removed."""
        gallery = replace(self.gallery, calibration=calibration)
        return gallery.judge(self.embeddings, self.speech_s)


def draw_trials(
    subjects: Sequence[Subject], calibration: Calibration, households: int = HOUSEHOLDS
) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    candidates = [subject for subject in subjects if subject.enrolled and subject.later]
    draws = {n: draw(candidates, min(n, len(candidates), len(subjects) - 1), rng) for n in _SIZES}
    for size, (samples, learned) in islice(cycle(product(_SIZES, _KINDS)), households):
        members = sorted(next(draws[size]), key=lambda member: member.name)
        references, probes = [], []
        for owner, member in enumerate(members):
            lived = len(member.later) // 2 if learned else 0
            files = [member.later[i] for i in rng.permutation(len(member.later))]
            lessons = [p.take for file in files[:lived] for p in file if p.original]
            references += as_references(member.name, member.enrolled[:samples])
            references += as_references(member.name, lessons, Origin.LEARNED)
            probes += [(probe, owner) for file in files[lived:] for probe in file]
        others = [p for s in subjects if s not in members for file in s.later for p in file]
        probes += [(others[i], -1) for i in rng.permutation(len(others))[:MAX_STRANGER_PROBES]]
        yield Trial(
            Gallery.fit(references, (), calibration),
            np.array([probe.take.embedding for probe, _ in probes]),
            np.array([probe.take.speech_s for probe, _ in probes]),
            np.array([owner for _, owner in probes]),
            np.array([not p.original and p.take.speech_s not in SHORT_S for p, _ in probes]),
        )
