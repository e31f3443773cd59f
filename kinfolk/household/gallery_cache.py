"""The stored embeddings, which are a cache: whatever the present models lack is made again."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kinfolk.errors import RefusedError
from kinfolk.head_pose import shows_profile
from kinfolk.store.kept import KeptEmbedding
from kinfolk.store.samples import Sample
from kinfolk.store.schema import UNCHECKED_FACES
from kinfolk.store.store import Store
from kinfolk.values import Capture, Reference, Rejection, Vector
from kinfolk.words import Modality, Origin

if TYPE_CHECKING:
    from kinfolk.embeddings.interface import Networks

log = logging.getLogger(__name__)

SampleProgress = Callable[[Sequence[Sample]], Iterable[Sample]]
"""Passes through the samples that are being embedded again, and may show progress."""


def rows_of(capture: Capture, networks: "Networks", origin: Origin = Origin.ENROLLED) -> Vector:
    """Return a sample's rows. A learned one comes from real conditions, and needs no others."""
    simulated = [] if origin is Origin.LEARNED else networks.embed_simulated(capture.media)
    return np.stack([capture.embedding, *simulated])


def as_if_enrolled(
    person_id: str, captures: Iterable[Capture], networks: "Networks", ids: Iterator[int]
) -> list[Reference]:
    """Return the references that storing these would give."""
    return [
        Reference(
            next(ids),
            person_id,
            capture.modality,
            Origin.ENROLLED,
            rows_of(capture, networks),
            capture.speech_s,
            shows_profile(capture.media),
        )
        for capture in captures
    ]


def references(store: Store, networks: "Networks", progress: SampleProgress) -> list[Reference]:
    """Return every sample's embeddings."""
    samples, writable = store.samples, store.database.writable
    keys = {modality: networks.of(modality).key for modality in Modality}
    if writable and store.recall(UNCHECKED_FACES):
        from kinfolk.household.realignment import realign_faces

        realign_faces(store, networks)
    stale = [s for modality, key in keys.items() for s in samples.unembedded(modality, key)]
    if stale and not writable:
        raise RefusedError("Another kinfolk command is busy with this home. Try again.")
    for sample in progress(stale) if stale else ():
        media = samples.media(sample.id)
        capture = Capture(media, networks.embed(media), sample.source)
        samples.cache(sample.id, keys[sample.modality], rows_of(capture, networks, sample.origin))
    if writable:
        embed_kept(store, networks)
    return [r for modality, key in keys.items() for r in samples.references(modality, key)]


def embed_kept(store: Store, networks: "Networks") -> None:
    """Cache the embeddings by which `forget` tells whom a kept group shows."""
    with store.database.transaction():
        cached = {(known.group_id, known.model) for known in store.kept.embeddings()}
        for group in store.kept.all():
            for snippet in group.snippets:
                model = networks.of(snippet.modality)
                if (group.id, model.key) not in cached:
                    vector, bar = networks.embed(snippet.media()), model.calibration.name_similarity
                    store.kept.cache(KeptEmbedding(group.id, model.key, bar, vector))


def rejections(store: Store, networks: "Networks") -> list[Rejection]:
    """Return those that apply under the present models."""
    keys = {networks.of(modality).key for modality in Modality}
    stored = store.samples.rejections.all()
    if idle := len({s.change_id for s in stored if s.model not in keys}):
        _warn_once(store.database.path, idle)
    return [s.rejection for s in stored if s.model in keys]


@cache
def _warn_once(store_file: Path, idle: int) -> None:
    log.warning(
        "Rejections made with another model do not apply with this one (%d of them). Reject those "
        "mistakes again if they return. With the earlier model they apply as before.",
        idle,
    )
