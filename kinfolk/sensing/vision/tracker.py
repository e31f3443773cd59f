"""Following the faces in one camera's frames, so that a track is always one person.

A face is followed by its pixels. At any doubt (a jump, a miss, another face in the way) it is let
go, and only an embedding that matches closely takes the track up again.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from copy import copy
from itertools import chain
from typing import NamedTuple

from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.events import Frame
from kinfolk.sensing.skips import Skip, SkipReason
from kinfolk.sensing.vision.detection import find_again
from kinfolk.sensing.vision.face_quality import align, clearer, examine, look_closely, take_look
from kinfolk.sensing.vision.geometry import centre, overlap, side, square_around, whole
from kinfolk.sensing.vision.motion_search import MotionSearch
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.sensing.vision.roll import CameraRoll, has_same_roll, is_plainly_level, nearby_roll
from kinfolk.sensing.vision.tracklet import Tracklet
from kinfolk.settings import Region
from kinfolk.values import Box, Detection, Look, Picture
from kinfolk.words import Flaw

MAX_FACES = 24
MAX_TALKERS = 6
"""Only the largest faces keep the patches that the talking check needs."""

_MIN_FRAME_GAP_S = 1 / 40
_PATCHES_S = 10.0
_FOLLOW_PX = 96
_SAME_PLACE = 0.5
_LOOKS_A_SECOND, _LOOKS_AT_ONCE = 10, 8
_FAILED_LOOK = 0.2
_RESUME_WITHIN_S, _LIFE_WITHIN_S = 1.5, 0.5
_PORTRAIT_S = 600.0
"""How long a hidden portrait is remembered. A person is, only until their last words are heard."""
_GOES_ON, _RESUMES = 0.25, 0.5
"""How far from the model's threshold for different people towards 1 a new look must be."""


class _Candidate(NamedTuple):
    box: Box
    angle: float
    lost: Detection | None = None
    """If it is a face that was being followed, the detection whose angle was last checked."""


class Tracker:
    def __init__(self, networks: Networks, camera: CameraRoll | None = None) -> None:
        self._networks, self.camera = networks, camera or CameraRoll()
        self._search: MotionSearch
        self.faces: list[Tracklet] = []
        self.gone: deque[Tracklet] = deque(maxlen=MAX_FACES)
        self.skips: list[Skip] = []
        """For the owner to take and clear."""
        self._candidates: list[_Candidate] = []
        self._ignored: list[Box] = []
        self._screens: Sequence[Box] = ()
        self._allowance: float = _LOOKS_AT_ONCE
        self._at_s = -math.inf
        self._view: tuple[Box, tuple[Region, ...]] | None = None

    def see(self, frame: Frame, ignore: Sequence[Region], screens: Sequence[Box] = ()) -> bool:
        """Return whether a face came, went, moved, came alive or was looked at again."""
        if frame.at_s - self._at_s < _MIN_FRAME_GAP_S:
            return False
        earned = (frame.at_s - self._at_s) * _LOOKS_A_SECOND
        self._at_s, self._allowance = frame.at_s, min(self._allowance + earned, _LOOKS_AT_ONCE)
        before = self._news()
        grey, colour = frame.pixels.grey(), frame.pixels.bgr
        if self._view != (view := (whole(grey), tuple(ignore))):
            self._view, self._search = (
                view,
                MotionSearch(self._networks.face_detector, grey, self.camera),
            )
            for face in list(self.faces):
                self._let_go(face)
        height, width = grey.shape
        self._ignored = [Box(x * width, y * height, w * width, h * height) for x, y, w, h in ignore]
        self._ignored += screens
        self._screens = screens
        resting = {face for face in self.faces if face.rests_at(self._at_s)}
        for face in sorted(self.faces, key=lambda face: face.looks[-1].at_s):
            is_held = face in resting or self._follow(face, grey, colour)
            if not is_held or _is_inside(face.box, self._ignored):
                self._let_go(face)
        self._admit(grey, colour)
        self.faces.sort(key=lambda face: -face.box.area)
        for rank, face in enumerate(self.faces):
            face.last_s, face.is_onlooker = self._at_s, rank >= MAX_TALKERS
            if face not in resting:
                face.record(0 if face.is_onlooker else _PATCHES_S)
        for face in list(self.gone):
            face.drop_patches(self._at_s - _PATCHES_S)
            if self._at_s - face.last_s > (_PATCHES_S if face.liveness.alive else _PORTRAIT_S):
                self.gone.remove(face)
        return self._news() != before

    @property
    def stirred_s(self) -> float:
        """When the picture last changed. Ask only after a frame."""
        return self._search.stirred_s

    def _news(self) -> set[object]:
        return {(face.id, face.place, face.looks[-1], face.liveness.alive) for face in self.faces}

    def _let_go(self, face: Tracklet) -> None:
        self.faces.remove(face)
        self.gone.append(face)
        self._candidates.append(_Candidate(face.box, face.angle, face.aligned))

    def _follow(self, face: Tracklet, grey: Grey, colour: Callable[[], Picture]) -> bool:
        if not face.carries_on(self._at_s, grey):
            return False
        if not face.needs_finding():
            return True
        # Half of the allowance is saved for newcomers.
        looking = face.needs_look() and self._allowance >= _LOOKS_AT_ONCE / 2
        found = None
        if not looking:
            found = find_again(grey, self._networks.face_detector, face.box, _FOLLOW_PX, face.angle)
        found = found or look_closely(colour(), self._networks, face.box, face.angle)
        if found and looking:
            found = self._align(colour(), found, face.aligned)
            if found and not has_same_roll(found, face.aligned):
                face.aligned = found
        if not found:
            return False
        face.move_to(found, grey)
        if looking:
            self._allowance -= 1
            look = self._look(colour(), found)
            if face.similarity(look) < self._threshold(_GOES_ON):
                return False
            face.add_look(look)
        others = (other.box for other in self.faces if other is not face)
        return all(overlap(face.box, box) < _SAME_PLACE for box in others)

    def _align(
        self, picture: Picture, face: Detection, checked: Detection | None
    ) -> Detection | None:
        """Make sure of a detection's angle, as cheaply as that can be done."""
        if is_plainly_level(face) or (checked and has_same_roll(face, checked)):
            return face
        angle = nearby_roll(
            picture, self._networks.face_detector, face, followed=checked is not None
        )
        if angle is None:
            return align(picture, self._networks, face.box, face.angle, face)
        if angle == face.angle:
            return face
        return clearer(face, look_closely(picture, self._networks, face.box, angle))

    def _admit(self, grey: Grey, colour: Callable[[], Picture]) -> None:
        known = chain((square_around(face.box, 1.5) for face in self.faces), self._ignored)
        nobody = not any(face.liveness.alive for face in self.faces)
        found = self._search.search(self._at_s, grey, known, nobody)
        self._try_candidates(found, grey, colour)
        bodies = chain(map(_body, self.faces), self._ignored)
        found = self._search.search_turned(self._at_s, grey, bodies, nobody)
        self._try_candidates(found, grey, colour)

    def _try_candidates(
        self, found: Sequence[Detection], grey: Grey, colour: Callable[[], Picture]
    ) -> None:
        if found:
            new = [_Candidate(face.box, face.angle) for face in found]
            new += [
                old
                for old in self._candidates
                if all(overlap(old.box, face.box) < _SAME_PLACE for face in found)
            ]
            self._candidates = sorted(new, key=lambda c: -c.box.area)[: 2 * MAX_FACES]
        while self._candidates and self._allowance >= 1 and len(self.faces) < MAX_FACES:
            candidate = self._candidates.pop(0)
            if _is_inside(candidate.box, self._ignored):
                on_screen = _is_inside(candidate.box, self._screens)
                reason = SkipReason.ON_SCREEN if on_screen else SkipReason.IGNORED
                self.skips.append(Skip(self._at_s, reason, candidate.box))
            if not self._is_new(candidate.box):
                continue
            face = self._examine(colour(), candidate)
            if face and self._is_new(face.box):
                self._allowance -= 1
                self.faces.append(self._recognise(face, grey, colour()))
            else:
                self._allowance -= _FAILED_LOOK
                if candidate.lost:
                    self._search.hurry()
                elif not face:
                    self.skips.append(Skip(self._at_s, SkipReason.UNREADABLE, candidate.box))

    def _examine(self, picture: Picture, candidate: _Candidate) -> Detection | None:
        box, angle, lost = candidate
        if not lost and angle != self.camera.angle:
            return examine(picture, self._networks, box, self.camera.angle)
        if not lost:
            just_gone = (f for f in self.gone if self._at_s - f.last_s <= _RESUME_WITHIN_S)
            here = (f for f in just_gone if f.angle == angle and overlap(f.box, box) >= _SAME_PLACE)
            lost = next((f.aligned for f in here), None)
        face = look_closely(picture, self._networks, box, angle)
        return face and self._align(picture, face, lost)

    def _is_new(self, box: Box) -> bool:
        taken = any(overlap(box, face.box) >= _SAME_PLACE for face in self.faces)
        return not taken and not _is_inside(box, self._ignored)

    def _recognise(self, found: Detection, grey: Grey, picture: Picture) -> Tracklet:
        look = self._look(picture, found)
        near = [
            f for f in self.gone if math.dist(centre(f.box), centre(look.box)) < 2 * side(f.box)
        ]
        alike = [face for face in near if face.similarity(look) >= self._threshold(_RESUMES)]
        face = max(alike, key=lambda face: face.last_s, default=None)
        if face and self._at_s - face.last_s <= _RESUME_WITHIN_S:
            self.gone.remove(face)
            face.resume(look, found, grey)
            return face
        new = Tracklet(look, found, grey)
        if Flaw.DOUBTFUL not in look.flaws:
            self.camera.note(found.angle)
        just_here = [f for f in near if self._at_s - f.last_s <= _RESUME_WITHIN_S]
        face = face or max(just_here, key=lambda face: face.last_s, default=None)
        if living := self._just_lost_alive(near, look):
            new.liveness.take_over(living.liveness, self._at_s)
        elif face and _may_be_portrait(face, look):
            new.liveness = copy(face.liveness)  # A portrait that somebody is or was in front of.
        return new

    def _just_lost_alive(self, near: Sequence[Tracklet], look: Look) -> Tracklet | None:
        """A turn of the head can spoil a match too much to hand on a name, but not a life."""
        living = [f for f in near if f.liveness.alive and self._at_s - f.last_s <= _LIFE_WITHIN_S]
        portraits = [face for face in near if _may_be_portrait(face, look)]
        face = max(living + portraits, key=lambda face: face.similarity(look), default=None)
        if face and face.liveness.alive and face.similarity(look) >= self._threshold(_GOES_ON):
            return face
        return None

    def _look(self, picture: Picture, found: Detection) -> Look:
        private = [*(face.box for face in self.faces), *(c.box for c in self._candidates)]
        return take_look(picture, self._networks, found, self._at_s, private + self._ignored)

    def _threshold(self, share: float) -> float:
        different = self._networks.face_embedder.calibration.same_similarity
        return different + share * (1 - different)


def _may_be_portrait(gone: Tracklet, look: Look) -> bool:
    return not gone.liveness.alive and overlap(gone.box, look.box) > 0.8


def _body(face: Tracklet) -> Box:
    """Return a square round a face and as much of its body as moves when the person talks."""
    (x, y), size, roll = centre(face.box), side(face.box), math.radians(face.angle)
    x, y = x - 2 * size * math.sin(roll), y + 2 * size * math.cos(roll)
    return square_around(Box(x - size / 2, y - size / 2, size, size), 6)


def _is_inside(box: Box, regions: Sequence[Box]) -> bool:
    x, y = centre(box)
    return any(0 <= x - area.x <= area.width and 0 <= y - area.y <= area.height for area in regions)
