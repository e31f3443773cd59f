"""Five ways to learn from the same encounters."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import count

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.learning.captures import face_capture, voice_capture
from kinfolk.arbiter.learning.gallery_update import (
    GalleryUpdate,
    as_reference,
    diversify,
    plan_update,
)
from kinfolk.arbiter.learning.policy import choose_pupil
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.lab.evaluation.encounters import Staged
from kinfolk.values import Lesson
from kinfolk.words import Modality


class Rule(StrEnum):
    NONE = "no learning"
    TABLE = "the bare table"
    SELF = "self-teaching"
    KINFOLK = "Kinfolk"
    TRUTH = "true labels"


class Learner:
    """One household under one rule. All rules keep the same quotas of diverse samples."""

    def __init__(self, rule: Rule, galleries: Galleries) -> None:
        self.learned: list[Lesson] = []
        self._rule = rule
        self.arbiter = Arbiter(galleries)
        self._ids = count(max(r.sample_id for r in galleries.references) + 1)

    @property
    def galleries(self) -> Galleries:
        return self.arbiter.galleries

    def live(self, encounters: Sequence[Staged]) -> None:
        """Meet these encounters, then evolve."""
        if self._rule is Rule.KINFOLK:
            self._learn_guarded(encounters)
        elif self._rule is not Rule.NONE:
            self._learn_unguarded(encounters)

    def evolve(self, lessons: Sequence[Lesson]) -> GalleryUpdate:
        update = plan_update(self.galleries, lessons, self.arbiter.strangers())
        if update.learned:
            self.learned += update.learned
            self.arbiter.galleries = update.applied_to(self.galleries)
        return update

    def _learn_guarded(self, encounters: Sequence[Staged]) -> None:
        arbiter, lessons = self.arbiter, list[Lesson]()
        for met in encounters:
            room, tracks = met.encounter.room, met.encounter.tracks
            by_track, verdicts = arbiter.track_lessons(room), self.galleries.judge_faces(tracks)
            by_track.see(tracks, verdicts, self.galleries, met.truth[Modality.FACE])
            lessons += arbiter.consider(met.encounter, met.truth).lessons
            lessons += by_track.release(met.encounter.utterance.end_s)
        self.evolve(lessons)

    def _learn_unguarded(self, encounters: Sequence[Staged]) -> None:
        galleries = self.galleries
        lessons = (lesson for met in encounters for lesson in self._unguarded(met))
        new = {as_reference(lesson, next(self._ids)): lesson for lesson in lessons}
        references = []
        for key in sorted({(r.person_id, r.modality) for r in galleries.references}):
            own = [r for r in galleries.references if (r.person_id, r.modality) == key]
            offered = [r for r in new if (r.person_id, r.modality) == key]
            references += diversify(own, offered, galleries.calibrations[key[1]].repeat_similarity)
        if learned := [new[reference] for reference in references if reference in new]:
            self.learned += learned
            self.arbiter.galleries = Galleries.fit(references, (), galleries.calibrations)

    def _unguarded(self, met: Staged) -> list[Lesson]:
        """As published, a modality is sure as soon as it gives a name."""
        track = max(met.encounter.tracks, key=lambda track: track.box.area, default=None)
        utterance = met.encounter.utterance
        captures = [
            track and face_capture(track, met.truth[Modality.FACE], familiar=True),
            voice_capture(utterance, met.truth[Modality.VOICE]),
        ]
        names: dict[Modality, str | None] = dict(met.truth.items())
        if self._rule is not Rule.TRUTH:
            assert track is not None
            face = self.galleries.judge_faces([track])[track.id]
            voice = self.galleries.judge_voice(utterance)
            names = {Modality.FACE: face.person_id, Modality.VOICE: voice.person_id}
        if self._rule is Rule.TABLE:
            pupil = choose_pupil(*(replace(v, sure=bool(v.person_id)) for v in (face, voice)))
            names = {pupil: names[pupil.other]} if pupil else {}
        return [
            Lesson(name, capture, met.encounter.room, 1.0, 0.0, capture.modality.other)
            for capture in captures
            if capture and (name := names.get(capture.modality))
        ]
