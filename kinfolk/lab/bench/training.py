"""What it costs to fit the galleries and to ask them, in a household and in a crowd."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import ortho_group

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.lab.bench.figures import Figure
from kinfolk.lab.bench.setup import Setup
from kinfolk.lab.bench.usage import ended_children_cpu_s
from kinfolk.values import Reference
from kinfolk.words import Modality


def fitting(setup: Setup) -> Iterator[Figure]:
    networks = setup.footage.networks
    with setup.own.install() as install, install.household(networks) as household:
        references = household.references()
    Galleries.fit(references, (), networks.calibrations)  # The first fit imports its solver.
    for known in (references, _multiplied(references, 10)):
        people, start_s = len({reference.person_id for reference in known}), _cpu_s()
        galleries = Galleries.fit(known, (), networks.calibrations)
        yield Figure(f"{people} people: refit", _cpu_s() - start_s, "CPU s")
        start_s = _cpu_s()
        for reference in references:
            galleries.judge_embedding(reference.modality, reference.embeddings[0], 2.0)
        each_s = (_cpu_s() - start_s) / len(references)
        yield Figure(f"{people} people: one verdict", 1000 * each_s, "CPU ms")


def _cpu_s() -> float:
    return time.process_time() + ended_children_cpu_s()


def _multiplied(references: Sequence[Reference], times: int) -> list[Reference]:
    """Make more people by turning the real ones' embeddings in seeded directions."""
    crowd = []
    for modality in Modality:
        own = [reference for reference in references if reference.modality is modality]
        for copy in range(times):
            turn = ortho_group.rvs(own[0].embeddings.shape[1], random_state=copy).astype(np.float32)
            crowd += [
                replace(r, person_id=f"{r.person_id}-{copy}", embeddings=r.embeddings @ turn)
                for r in own
            ]
    return crowd
