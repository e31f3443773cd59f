"""Label propagation along a face track: a sure look teaches the hard looks of the same track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kinfolk.arbiter.learning.captures import is_hard, may_keep
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.values import Capture, Lesson, Look, Track, Vector, Verdict
from kinfolk.words import Modality

TEACHER_MARGIN = 0.125
"""How far from a sure cosine towards 1 a teacher must be, since no voice has to agree with it.
Lowering it learns more often from a relative who has not enrolled."""
HOLD_S = 300.0
"""How long a lesson waits for a screen to be found under it. Raising it delays learning."""
MAX_HELD = 6
"""Lessons a person and room. Each holds a crop of up to 200 kB."""
MAX_UNTAUGHT = 6
"""Hard looks that a track keeps until it has a sure one, as when somebody comes nearer."""


@dataclass(eq=False)
class _TrackState:
    latest: Look | None = None
    teacher: tuple[Vector, Verdict] | None = None
    """The latest sure look."""
    pupils: list[tuple[Look, Verdict]] = field(default_factory=list)


class TrackLessons:
    """One room's. It costs one judgement for each new look, and runs no network."""

    def __init__(self, room: str) -> None:
        self._room = room
        self._followed: dict[int, _TrackState] = {}
        self._held: list[tuple[float, Lesson]] = []

    def see(
        self,
        tracks: Sequence[Track],
        verdicts: Mapping[int, Verdict],
        galleries: Galleries,
        source: str,
    ) -> None:
        """Take in all the faces in view. One that was out of view for a moment starts afresh."""
        self._followed = {
            t.id: self._followed.get(t.id) or _TrackState() for t in tracks if t.alive
        }
        for track in tracks:
            followed = self._followed.get(track.id)
            if followed is None or followed.latest is track.looks[-1]:
                continue
            latest, followed.latest = followed.latest, track.looks[-1]
            for look in track.looks:
                if latest is None or look.at_s > latest.at_s:
                    _note(followed, look, verdicts[track.id], galleries)
            if followed.teacher:
                self._teach(followed, *followed.teacher, galleries, source)

    def release(self, at_s: float) -> tuple[Lesson, ...]:
        """Take out the lessons that have waited long enough."""
        due = tuple(lesson for seen_s, lesson in self._held if seen_s + HOLD_S <= at_s)
        self._held = [held for held in self._held if held[1] not in due]
        return due

    def forget(self, person_id: str) -> None:
        self._followed.clear()
        self._held = [held for held in self._held if held[1].person_id != person_id]

    def _teach(
        self,
        followed: _TrackState,
        sure: Vector,
        teacher: Verdict,
        galleries: Galleries,
        source: str,
    ) -> None:
        calibration, person_id = galleries.calibrations[Modality.FACE], teacher.person_id
        assert person_id is not None
        pupils, followed.pupils = followed.pupils, []
        for look, pupil in pupils:
            own = [x.capture.embedding for _, x in self._held if x.person_id == person_id]
            is_new = all(look.embedding @ e < calibration.repeat_similarity for e in own)
            # The tracker compares neighbours only, so a track could drift to another face.
            is_same = look.embedding @ sure >= calibration.same_similarity
            if pupil.nearest_id == person_id and is_same and is_new and len(own) < MAX_HELD:
                capture = Capture(look.crop, look.embedding, source)
                confidences = teacher.confidence, pupil.confidence
                lesson = Lesson(person_id, capture, self._room, *confidences, Modality.FACE)
                self._held.append((look.at_s, lesson))


def _note(followed: _TrackState, look: Look, among_others: Verdict, galleries: Galleries) -> None:
    """`among_others` is the track's verdict, which knows of twins, mirrors and rejections."""
    # Learned samples vouch for nothing, so they have no part in this.
    alone = galleries.enrolled.judge_looks([look])
    teacher_id = followed.teacher[1].person_id if followed.teacher else alone.nearest_id
    is_hard_look = is_hard(look, alone)
    if alone.nearest_id != teacher_id or not (is_hard_look or alone.person_id):
        followed.teacher, followed.pupils = None, []  # The track may have changed hands.
    if alone.sure:
        sure = galleries.calibrations[Modality.FACE].sure.similarity
        is_close = alone.similarity >= sure + TEACHER_MARGIN * (1 - sure)
        if is_close and among_others.sure and among_others.person_id == alone.person_id:
            followed.teacher = look.embedding, alone
    elif (
        is_hard_look
        and may_keep(look, galleries.suggests(alone))
        and galleries.leans(Modality.FACE, alone)
    ):
        followed.pupils = [*followed.pupils, (look, alone)][-MAX_UNTAUGHT:]
