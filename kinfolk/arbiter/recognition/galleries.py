"""The household in both modalities. Immutable: a refit gives a new one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Self
from weakref import WeakKeyDictionary, ref

from kinfolk.arbiter.recognition.gallery import Gallery
from kinfolk.arbiter.recognition.scoring import MIN_LEAD, RULED_OUT
from kinfolk.arbiter.recognition.svm import Solver, solve
from kinfolk.arbiter.vectors import best_of, mean_of, pooled
from kinfolk.calibration import Calibration
from kinfolk.values import (
    Capture,
    Look,
    Reference,
    Rejection,
    Track,
    Utterance,
    Vector,
    Verdict,
)
from kinfolk.words import Flaw, Modality, Origin

_ROUGH = {Flaw.DOUBTFUL, Flaw.BLURRED, Flaw.FAR}


@dataclass(frozen=True)
class Confusion:
    """Two members who are easily taken for each other."""

    person_id: str
    other_id: str
    modality: Modality
    similarity: float


@dataclass(frozen=True, eq=False)
class Galleries:
    references: tuple[Reference, ...]
    rejections: tuple[Rejection, ...]
    calibrations: Mapping[Modality, Calibration]
    fitted: Mapping[Modality, Gallery]
    """Lacks a modality of which there is no sample."""
    solver: Solver = solve
    """Also fits whatever is derived from these."""
    _judged: WeakKeyDictionary[Look, tuple[list[ref[Look]], Verdict]] = field(
        default_factory=WeakKeyDictionary
    )
    """Tracks by their latest look. A crowd would otherwise be judged afresh on every frame."""

    @classmethod
    def fit(
        cls,
        references: Sequence[Reference],
        rejections: Sequence[Rejection],
        calibrations: Mapping[Modality, Calibration],
        solver: Solver = solve,
    ) -> Self:
        fitted = {
            modality: Gallery.fit(
                own,
                [rejection for rejection in rejections if rejection.modality is modality],
                calibrations[modality],
                solver,
            )
            for modality in Modality
            if (own := [reference for reference in references if reference.modality is modality])
        }
        return cls(tuple(references), tuple(rejections), calibrations, fitted, solver)

    @cached_property
    def enrolled(self) -> Self:
        """The same household without what it has learned."""
        given = [r for r in self.references if r.origin is not Origin.LEARNED]
        return self if len(given) == len(self.references) else self.refitted(given)

    def refitted(self, references: Sequence[Reference]) -> Self:
        return self.fit(references, self.rejections, self.calibrations, self.solver)

    def without(self, person_ids: Collection[str]) -> Self:
        return self.refitted([r for r in self.references if r.person_id not in person_ids])

    def judge_embedding(
        self, modality: Modality, embedding: Vector, speech_s: float = 0.0
    ) -> Verdict:
        gallery = self.fitted.get(modality)
        return gallery.judge(embedding[None], speech_s)[0] if gallery else Verdict()

    def judge(self, capture: Capture) -> Verdict:
        return self.judge_embedding(capture.modality, capture.embedding, capture.speech_s)

    def judge_looks(self, looks: Sequence[Look]) -> Verdict:
        """Judge the centroid of some looks at one face."""
        if (gallery := self.fitted.get(Modality.FACE)) is None:
            return Verdict()
        looks = best_of(looks)
        profile = fmean(look.profile and not look.flaws & _ROUGH for look in looks)
        return gallery.judge(mean_of(looks)[None], profile=profile)[0]

    def judge_voice(self, utterance: Utterance) -> Verdict:
        return self.judge_embedding(Modality.VOICE, utterance.embedding, utterance.clip.speech_s)

    def judge_faces(
        self, tracks: Sequence[Track], denied: Mapping[int, str] | None = None, still: bool = False
    ) -> dict[int, Verdict]:
        """Faces that are in view at the same time never share a name.

        `denied` says, by a track's id, whom a user has said that it is not. In a `still` picture,
        which may be a collage, two faces need to be less alike to be one person's.
        """
        alone = {t.id: self._judge_track(t) for t in tracks}
        for track in tracks:
            if not still and all(map(is_misaligned, track.looks)):
                alone[track.id] = replace(alone[track.id], person_id=None, sure=False)
        for id, rejected_id in (denied or {}).items():
            alone[id] = unnamed(alone[id], rejected_id)
        calibration = self.calibrations[Modality.FACE]
        same = calibration.name_similarity if still else calibration.sure.similarity
        return {track.id: _among_others(track, tracks, alone, same) for track in tracks}

    def leans(self, modality: Modality, verdict: Verdict) -> bool:
        """Whether the verdict's best match is more than chance, named or not."""
        gate = self.calibrations[modality].leaning
        return verdict.nearest_id is not None and gate.passes(
            verdict.confidence, verdict.similarity
        )

    def suggests(self, face: Verdict) -> bool:
        """Whether a face has a name, or leans to one and has a cover to excuse the rest."""
        return face.person_id is not None or (face.poor and self.leans(Modality.FACE, face))

    def confusions(self) -> list[Confusion]:
        """Return those who are easily confused, worst first."""
        found = [
            Confusion(person_id, other_id, modality, similarity)
            for modality, gallery in self.fitted.items()
            for person_id, other_id, similarity in gallery.confusions()
        ]
        return sorted(found, key=lambda confusion: -confusion.similarity)

    def _judge_track(self, track: Track) -> Verdict:
        looks, known = [*map(ref, track.looks)], self._judged.get(track.looks[-1])
        if known is None or known[0] != looks:
            known = looks, self.judge_looks(track.looks)
            self._judged[track.looks[-1]] = known
        return known[1]


def is_misaligned(look: Look) -> bool:
    """A poor glimpse of a turned head has wrong landmarks, and all such faces look alike."""
    return not look.frontal and bool(look.flaws & _ROUGH)


def _among_others(
    track: Track, tracks: Sequence[Track], alone: Mapping[int, Verdict], same: float
) -> Verdict:
    """Of the faces that claim one name, the best has it.

    A near tie has none, unless the two are one face seen twice. Then neither is sure, since they
    could be twins.
    """
    verdict = alone[track.id]
    if (person_id := verdict.person_id) is None:
        return verdict
    claims = {
        other: alone[other.id].log_odds[person_id]
        for other in tracks
        if alone[other.id].person_id == person_id and other.overlaps(track)
    }
    best, *rest = sorted(claims, key=lambda t: (t.alive, claims[t], -t.id), reverse=True)
    twice = [other for other in rest if pooled(other) @ pooled(best) >= same]
    tied = [t for t in rest if t.alive == best.alive and claims[best] - claims[t] < MIN_LEAD]
    if any(other not in twice for other in tied):
        return unnamed(verdict, person_id)
    if track is best:
        return replace(verdict, sure=verdict.sure and not tied)
    return replace(unnamed(verdict, person_id), repeats_id=person_id if track in twice else None)


def unnamed(verdict: Verdict, person_id: str) -> Verdict:
    """The verdict on what cannot be this person, whose name fusion must not hand back to it."""
    if verdict.nearest_id != person_id:
        return verdict
    ruled_out = {**verdict.log_odds, person_id: RULED_OUT}
    return replace(verdict, person_id=None, sure=False, confidence=0.0, log_odds=ruled_out)
