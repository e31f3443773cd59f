"""One camera's frames in; the faces and bodies of real people out, without those on screens."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.bodies.edges import Mask, part
from kinfolk.sensing.bodies.heads import FaceInView
from kinfolk.sensing.bodies.parameters import BodyParameters
from kinfolk.sensing.bodies.tracker import BodyTracker
from kinfolk.sensing.events import Frame
from kinfolk.sensing.screens.finder import ScreenFinder
from kinfolk.sensing.screens.survivors import Survivors
from kinfolk.sensing.skips import Skip, SkipReason
from kinfolk.sensing.vision.geometry import hull, overlap
from kinfolk.sensing.vision.pixels import ConvertedOnce, Grey
from kinfolk.sensing.vision.tracker import Tracker
from kinfolk.sensing.vision.tracklet import Tracklet
from kinfolk.settings import Region
from kinfolk.values import Body, Box, Track

_STILL_AFTER_S, _STILL_EVERY_S = 3.0, 0.9
"""The search for faces watches the picture in any case, so a still room needs no second watcher."""


class Sight:
    def __init__(self, networks: Networks, screens: ScreenFinder) -> None:
        self.screens = screens
        self.body_parameters: BodyParameters | None = None
        """Without them it follows faces alone, and looks for no screens."""
        self.bodies: tuple[Body, ...] = ()
        self._networks, self._faces = networks, Tracker(networks)
        self._bodies: BodyTracker | None = None
        self._hidden: tuple[object, Mask] | None = None
        self._shown: set[int] = set()
        """The faces that are a screen's."""
        self._began_s = self._looked_s = -math.inf
        self._survivors = Survivors()
        self._skips: list[Skip] = []

    @property
    def picture_has_stirred(self) -> bool:
        """A face that shows no life has changed, so it may be somebody who sat quite still."""
        faces = (face for face in self._faces.faces if face.id not in self._shown)
        return any(not face.liveness.alive and face.has_stirred for face in faces)

    def see(self, frame: Frame, ignore: Sequence[Region]) -> bool:
        """Return whether a face or a body came, went or changed."""
        frame = Frame(frame.at_s, ConvertedOnce(frame.pixels))
        if self.body_parameters is None:
            return self._faces.see(frame, ignore)
        at_s, grey, colour = frame.at_s, frame.pixels.grey(), frame.pixels.bgr
        if self._bodies is None or self._bodies.shape != grey.shape:
            self._bodies = BodyTracker(
                self._networks.person_detector, grey, at_s, self.body_parameters
            )
            self._hidden, self._began_s = None, at_s
        boxes = [body.box for body in self.bodies]
        screens = self._screen_boxes(*grey.shape)
        # A screen is searched for faces only while somebody may be standing in front of it.
        unwatched = [screen for screen in screens if not any(overlap(screen, b) for b in boxes)]
        news = self._faces.see(frame, ignore, unwatched)
        is_still = (
            not self._faces.faces
            and at_s - max(self._faces.stirred_s, self._began_s) > _STILL_AFTER_S
        )
        if is_still and not news and 0 < at_s - self._looked_s < _STILL_EVERY_S:
            return False
        self._looked_s = at_s
        self.screens.see(at_s, grey, ignore, boxes)
        faces = self._faces_in_view(at_s, grey, screens)
        before = self._gist()
        if self._bodies.see(at_s, grey, colour, faces, self._hide(ignore, *self._bodies.grid)):
            self.bodies = self._bodies.bodies()
            self._withhold([face for face in faces if face.id in self._bodies.shown], at_s)
        return news or self._gist() != before

    def tracks(self) -> tuple[Track, ...]:
        return tuple(self.track(face) for face in self._faces.faces if face.id not in self._shown)

    def track(self, face: Tracklet) -> Track:
        """Somebody who walked in is no portrait, and a picture on the wall never comes alive."""
        if self._bodies and face.id in self._bodies.portraits.ids:
            return replace(face.track(), alive=False)
        has_walked = any(body.face_id == face.id and body.has_walked for body in self.bodies)
        return replace(face.track(), alive=True) if has_walked else face.track()

    def calm_faces(self) -> int:
        """Return how many faces there are if they and all bodies are calm, and otherwise 0."""
        faces, bodies = self._faces.faces, self._bodies
        is_calm = all(face.is_calm for face in faces) and (bodies is None or bodies.is_calm)
        return len(faces) if is_calm else 0

    def settle(self, face_id: int, steady: bool) -> None:
        for face in self._faces.faces:
            if face.id == face_id:
                face.steady = steady

    def note_speaker(self, face_id: int | None) -> None:
        for face in self._faces.faces:
            if self._bodies and face.id == face_id:
                self._bodies.note_speaker(face.box)

    def recent_faces(self) -> list[Tracklet]:
        """Those in view, and those that were a moment ago."""
        return [f for f in (*self._faces.faces, *self._faces.gone) if f.id not in self._shown]

    def take_skips(self) -> list[Skip]:
        skips, self._skips, self._faces.skips = self._faces.skips + self._skips, [], []
        return skips

    def break_off(self, for_good: bool) -> None:
        """Frames were missed. Unless `for_good`, bodies that kept their places outlast that."""
        self._faces, self.bodies = Tracker(self._networks, self._faces.camera), ()
        if for_good:
            self._bodies = None
        elif self._bodies:
            self._bodies.miss_frames()

    def _faces_in_view(self, at_s: float, grey: Grey, screens: Sequence[Box]) -> list[FaceInView]:
        faces = self._faces.faces
        covered = {face.id: face.box for face in faces if self.screens.covers(face.box)}
        self._survivors.see(at_s, grey, screens, covered)
        is_playing = bool(covered) and self.screens.was_playing(at_s - 1, at_s)
        return [
            FaceInView(
                f.id,
                f.box,
                f.angle,
                f.liveness.alive,
                f.id in covered,
                self._survivors.is_in_front(f.id, at_s, is_playing),
            )
            for f in faces
        ]

    def _gist(self) -> object:
        bodies = [(body.id, body.face_id, body.has_walked) for body in self.bodies]
        return bodies, self._shown, self._hidden and self._hidden[0]

    def _withhold(self, shown: Sequence[FaceInView], at_s: float) -> None:
        new = (face for face in shown if face.id not in self._shown)
        self._skips += [Skip(at_s, SkipReason.ON_SCREEN, face.box) for face in new]
        gone = self._shown & {face.id for face in self._faces.gone}
        self._shown = gone | {face.id for face in shown}

    def _screen_boxes(self, height: int, width: int) -> list[Box]:
        return [
            hull(*(Box(x * width, y * height, 0, 0) for x, y in screen.corners))
            for screen in self.screens.screens
        ]

    def _hide(self, ignore: Sequence[Region], rows: int, columns: int) -> Mask:
        """The same array for as long as nothing changes."""
        key = self.screens.screens, tuple(ignore)
        if self._hidden is None or self._hidden[0] != key:
            mask = self.screens.mask(rows, columns).astype(np.uint8)
            for x, y, width, height in ignore:
                part(mask, Box(x * columns, y * rows, width * columns, height * rows))[:] = 1
            self._hidden = key, np.asarray(cv2.dilate(mask, np.ones((3, 3), np.uint8)), np.uint8)
        return self._hidden[1]
