"""Following bodies in a fixed camera's picture, where people come and go only by moving.

A living face begins a body, and so does movement in which the person detector sees somebody.
Movement carries it, and the detector corrects it. When it comes to rest it is checked once, and
it then stays, at no cost, until something moves there again.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from kinfolk.embeddings.interface import PersonDetector
from kinfolk.sensing.bodies import crossings
from kinfolk.sensing.bodies.background import Background
from kinfolk.sensing.bodies.edges import Mask, count
from kinfolk.sensing.bodies.faces import NewFaces, follow_faces
from kinfolk.sensing.bodies.figures import take_figures
from kinfolk.sensing.bodies.heads import FaceInView
from kinfolk.sensing.bodies.movement import follow_movement
from kinfolk.sensing.bodies.occupants import Occupants
from kinfolk.sensing.bodies.parameters import BodyParameters
from kinfolk.sensing.bodies.portraits import Portraits
from kinfolk.sensing.bodies.rest import expire, settle
from kinfolk.sensing.bodies.spotter import Spotter
from kinfolk.sensing.bodies.sweeps import take_slide, take_sweep
from kinfolk.sensing.vision.geometry import scaled, shrink
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Body, Box, Picture

_THUMBNAIL_PIXELS = 160 * 110
_STRAY_PX = 100
"""So much unexplained movement may be somebody who comes in."""


class BodyTracker:
    """For one size of picture."""

    def __init__(
        self, detector: PersonDetector | None, grey: Grey, at_s: float, parameters: BodyParameters
    ) -> None:
        scale = max(math.sqrt(grey.size / _THUMBNAIL_PIXELS), 1)
        rows, columns = (max(round(n / scale), 1) for n in grey.shape)
        self.shape, self.grid = grey.shape, (rows, columns)
        room = Background(shrink(grey, columns, rows), at_s)
        self._here = Occupants(room, parameters, scale, -math.inf)
        self._spotter, self._new_faces = Spotter(detector, scale), NewFaces()
        self.portraits = Portraits()
        self._faces: set[tuple[int, bool]] = set()
        self._has_missed = self._has_strays = False

    @property
    def shown(self) -> set[int]:
        """The faces that are a screen's, or may be."""
        return self._new_faces.shown

    @property
    def is_calm(self) -> bool:
        """Nothing has moved just now but those whose faces are followed."""
        here = self._here
        busy = (b.face is None and max(b.shifted_s, b.first_s) > here.at_s - 1 for b in here.bodies)
        return not any(busy) and not self._has_strays

    def note_speaker(self, face: Box) -> None:
        self.portraits.dismiss(scaled(face, 1 / self._here.scale))

    def bodies(self) -> tuple[Body, ...]:
        scale = self._here.scale
        return tuple(
            Body(
                b.id,
                scaled(b.box, scale),
                b.face.id if b.face else None,
                bool(b.rivals),
                b.has_walked,
            )
            for b in self._here.bodies
        )

    def see(
        self,
        at_s: float,
        grey: Grey,
        colour: Callable[[], Picture],
        faces: Sequence[FaceInView],
        hidden: Mask,
    ) -> bool:
        """`hidden` marks screens and ignored regions on the `grid`. Return whether it looked."""
        here, room, known = self._here, self._here.room, self._faces
        self._faces = {(face.id, face.alive) for face in faces}
        is_news = self._faces != known or hidden is not room.hidden or self._has_missed
        rests = here.bodies and self.is_calm
        step_s = here.parameters.resting_step_s if rests else here.parameters.step_s
        if not is_news and at_s - here.at_s < step_s:
            return False
        here.at_s, small = at_s, shrink(grey, *self.grid[::-1])
        faces = [face._replace(box=scaled(face.box, 1 / here.scale)) for face in faces]
        if hidden is not room.hidden:
            self._hide(hidden, small)
        change = room.see(small, at_s, here.taken)
        faces = self.portraits.see(here, faces)
        follow_faces(here, faces)
        if self._has_missed and not room.now.is_dark:
            here.bodies = [b for b in here.bodies if b.seat_taken(room.now, room.edges)]
        self._has_missed, strays = False, None
        if change and change.slide:
            take_slide(here, *change.slide)
        elif change and change.is_sweeping:
            take_sweep(here)
        elif change and not room.now.is_dark:
            strays = follow_movement(here, change.moved)
        self._has_strays = strays is not None and count(strays) > _STRAY_PX
        self._new_faces.take(here, faces)
        if (change or here.bodies) and not room.now.is_dark:
            crossings.entangle(here)
            take_figures(here, self._spotter, colour, strays)
            settle(here, self._spotter.is_blind)
            crossings.untangle(here, colour)
        expire(here)
        return True

    def miss_frames(self) -> None:
        """Whoever has not kept their place meanwhile may be somebody else."""
        self._has_missed = True

    def _hide(self, hidden: Mask, small: Grey) -> None:
        """A body whose head is now hidden was on a screen, unless the rest of it shows life."""
        here, room = self._here, self._here.room
        room.hide(hidden, small)
        for body in list(here.bodies):
            top = body.face.box if body.face else replace(body.box, height=body.box.height / 3)
            if room.is_hidden(top) and not room.has_life(body.box):
                here.end(body)
