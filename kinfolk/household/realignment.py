"""Mending the faces of a format 1 store, which were all aligned as if they were upright."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.vision.face_quality import examine, take_look
from kinfolk.sensing.vision.geometry import turn_between
from kinfolk.store.history import Action, Step
from kinfolk.store.kept import Snippet
from kinfolk.store.samples import Sample
from kinfolk.store.schema import UNCHECKED_FACES
from kinfolk.store.store import Store
from kinfolk.values import Box, Capture, Crop
from kinfolk.words import Modality

log = logging.getLogger(__name__)

_FACE_SHARE = 1 / 1.7
"""Of a format 1 crop's side."""
_MEND_FROM_DEGREES = 20
"""With less roll a face is still recognised, so it stays byte for byte as it was."""
_SUSPECT_FROM_DEGREES = 40
"""With more, its embedding said nothing of whose face it was."""


def realign_faces(store: Store, networks: Networks) -> None:
    """Turn such faces upright. Set aside one that cannot be, or then proves unlike the person.

    Badly aligned faces resemble one another, so nothing kept somebody else's from being taken.
    """
    faces: defaultdict[str, dict[Sample, Crop]] = defaultdict(dict)
    suspect, unclear = set(), set()
    with store.database.transaction():
        for sample in store.samples.all():
            if isinstance(crop := store.samples.media(sample.id), Crop):
                upright, roll = _upright(crop, networks)
                faces[sample.person_id][sample] = upright or crop
                if roll >= _SUSPECT_FROM_DEGREES:
                    suspect.add(sample)
                if upright is None:
                    unclear.add(sample)
                elif upright is not crop:
                    store.samples.replace_crop(sample.id, upright)
        doubted = [s for own in faces.values() for s in _doubted(own, suspect, unclear, networks)]
        for sample in doubted:
            store.samples.update(sample.id, retired_at=time.time())
        if doubted:
            log.warning(
                "Set aside %d of the stored faces, which were not upright and may be somebody "
                "else's. `kinfolk history` lists them.",
                len(doubted),
            )
            store.history.record(
                [
                    Step(Action.SET_ASIDE, s.person_id, Modality.FACE, s.id, was_origin=s.origin)
                    for s in doubted
                ]
            )
        for group in store.kept.all():
            snippets = [new for old in group.snippets if (new := _upright_snippet(old, networks))]
            if snippets != list(group.snippets):
                store.kept.replace(replace(group, snippets=snippets))
        store.remember(UNCHECKED_FACES, None)


def _upright(crop: Crop, networks: Networks) -> tuple[Crop | None, float]:
    """Return the upright crop, or None if it is not clear which way up it is, and its roll."""
    side_px = len(crop.pixels) * _FACE_SHARE
    margin_px = (len(crop.pixels) - side_px) / 2
    face = examine(crop.pixels, networks, Box(margin_px, margin_px, side_px, side_px))
    if face is None:
        return None, math.inf
    if (roll := abs(turn_between(face.angle, 0))) < _MEND_FROM_DEGREES:
        return crop, roll
    return take_look(crop.pixels, networks, face, 0.0).crop, roll


def _upright_snippet(snippet: Snippet, networks: Networks) -> Snippet | None:
    crop = snippet.media()
    if not isinstance(crop, Crop) or (upright := _upright(crop, networks)[0]) is crop:
        return snippet
    if upright is None:
        return None
    return Snippet.of(Capture(upright, networks.embed(upright), snippet.source))


def _doubted(
    own: Mapping[Sample, Crop], suspect: set[Sample], unclear: set[Sample], networks: Networks
) -> list[Sample]:
    """Judge the suspect ones by those that were upright, or with none by the mended ones."""
    if suspect.isdisjoint(own):
        return []
    embeddings = {sample: networks.embed(crop) for sample, crop in own.items()}
    judges = own.keys() - suspect or own.keys() - unclear

    def fits(sample: Sample) -> bool:
        likenesses = [embeddings[judge] @ embeddings[sample] for judge in judges - {sample}]
        if not likenesses:
            return sample not in unclear
        same = networks.face_embedder.calibration.same_similarity
        # Half are enough, since with the sample itself they are a majority.
        return 2 * sum(bool(likeness >= same) for likeness in likenesses) >= len(likenesses)

    return [sample for sample in own if sample in suspect and not fits(sample)]
