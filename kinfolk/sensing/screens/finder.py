"""The screens in one camera's picture: found by their cuts, and kept until the camera moves."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinfolk.sensing.screens import quadrilaterals as quads
from kinfolk.sensing.screens.cuts import Cut, CutDetector, Kind
from kinfolk.sensing.screens.evidence import Evidence
from kinfolk.sensing.screens.landmarks import ViewMatch
from kinfolk.sensing.screens.memory import Corners, Screen, ScreenMemory
from kinfolk.sensing.screens.outlines import has_gone
from kinfolk.sensing.screens.playback import Playback
from kinfolk.sensing.screens.quadrilaterals import Mask
from kinfolk.sensing.screens.view import ViewWatch
from kinfolk.sensing.vision.geometry import shrink
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.settings import Region
from kinfolk.values import Box


@dataclass(frozen=True)
class FinderParameters:
    thumbnail_cells: int = 160 * 120
    """More outline a smaller screen, at a cost in proportion."""
    look_every_s: float = 0.24
    """Raising it saves time, and makes a quick movement look more like a cut."""
    still_every_s: float = 0.49
    """The same while nothing moves. Raising it finds a screen later that is switched on."""
    check_every_s: float = 5.0
    """For a camera that moved and a screen that went. A check costs as much as ten looks."""
    still_check_every_s: float = 30.0
    """The same while nothing moves. Raising it notices a camera later that creeps."""
    recheck_every_s: float = 0.9
    """The same while the screens are set aside. Raising it lets their figures count meanwhile."""
    movement_within_s: float = 6.0
    """After a cut. Raising it lets a passer-by vouch for a still picture."""
    min_cover: float = 0.85
    """The share of a box that lies on a screen that covers it. Lowering it hides real people."""
    max_screens: int = 8
    gone_after_s: float = 600.0
    """Of a lit room with no edge where a screen was. Raising it hides people there for longer."""
    max_idle_h: int = 14 * 24
    """Hours of watching in which a screen showed nothing. Raising it costs the same."""


class ScreenFinder:
    """For one thread. `screens` and `memory` are replaced whole, and only when they change."""

    def __init__(
        self,
        memory: ScreenMemory | None = None,
        dismissed: Sequence[Screen] = (),
        parameters: FinderParameters | None = None,
    ) -> None:
        self._parameters = parameters or FinderParameters()
        self.memory = memory or ScreenMemory()
        self.screens: tuple[Screen, ...] = ()
        """Those that count: not dismissed, and not remembered from another view."""
        self._dismissed = tuple(dismissed)
        self._cuts, self._evidence, self._playback = CutDetector(), Evidence(), Playback()
        self._view = ViewWatch(self.memory.landmarks)
        self._latest: list[Cut] = []
        """Cuts whose new picture has not yet been seen to move."""
        self._idle_s = {id: 3600.0 * hours for id, hours in self.memory.idle_h.items()}
        self._missing_s: dict[str, float] = {}
        self._shape: tuple[int, ...] = (1, 1)
        self._looked_s = self._checked_s = -math.inf
        self._masks: dict[tuple[int, int], Mask] = {}
        self._keep(self.memory.screens)

    def see(self, at_s: float, grey: Grey, ignore: Sequence[Region], people: Sequence[Box]) -> None:
        """Take every frame. `people` may include figures on a screen that is not found yet."""
        parameters = self._parameters
        rests = self._cuts.is_still and not self._playback.is_lively
        every_s = parameters.still_every_s if rests else parameters.look_every_s
        if 0 <= at_s - self._looked_s < every_s:
            return
        self._looked_s, self._shape = at_s, grey.shape
        scale = math.sqrt(parameters.thumbnail_cells / grey.size)
        rows, columns = (max(round(length * scale), 8) for length in grey.shape)
        thumbnail = shrink(grey, columns, rows)
        figures = [quads.of_box(box, grey.shape) for box in people]
        regions = [quads.of_region(region) for region in ignore]
        cut = self._cuts.see(at_s, thumbnail, self.mask(rows, columns))
        self._follow(at_s, grey, cut, regions, figures)
        if self.memory.screens and not 0 <= at_s - self._checked_s < self._check_every_s():
            self._check(at_s, thumbnail, regions, figures)

    def covers(self, box: Box) -> bool:
        """Say whether a box of pixels lies, all but wholly, on a screen.

        A dark screen that has just lit up counts already, so that nobody on it arrives first.
        """
        lit = (cut.whole for cut in self._latest if cut.kind is Kind.LIGHTING_UP)
        places = (*(screen.corners for screen in self.screens), *lit)
        if not places:
            return False
        corners, least = quads.of_box(box, self._shape), self._parameters.min_cover
        return any(quads.share_on(corners, place) >= least for place in places)

    def mask(self, rows: int, columns: int) -> Mask:
        """Return the cells of such a grid over the picture that found screens touch."""
        if (shape := (rows, columns)) not in self._masks:
            mask = self._masks[shape] = np.zeros(shape, bool)
            for screen in self.screens:
                mask |= quads.touched(screen.corners, shape)
        return self._masks[shape]

    def was_playing(self, from_s: float, to_s: float) -> bool:
        """Say whether a screen or an ignored region showed moving pictures for most of a span."""
        return self._playback.was_playing(from_s, to_s)

    def dismiss(self, dismissed: Sequence[Screen]) -> None:
        """Take all the places that a user says are no screens."""
        if tuple(dismissed) != self._dismissed:
            self._dismissed, self._latest = tuple(dismissed), []
            self._keep(self.memory.screens)

    def _follow(
        self,
        at_s: float,
        grey: Grey,
        new: Cut | None,
        regions: Sequence[Corners],
        figures: Sequence[Corners],
    ) -> None:
        """Weigh a cut when it comes, and again when its picture is seen to move."""
        within_s = self._parameters.movement_within_s
        self._latest = [cut for cut in self._latest[-2:] if 0 <= at_s - cut.at_s < within_s]
        if new and not Screen("", new.whole).lies_on(self._dismissed):
            self._evidence.add(new)
            self._latest.append(new)
            self._weigh(new, moves=False)
        screens = [*(screen.corners for screen in self.screens), *regions]
        self._playback.see(at_s, grey, screens, [cut.corners for cut in self._latest], figures)
        for cut in [c for c in self._latest if self._playback.moved_since(c.corners, c.at_s)]:
            self._latest.remove(cut)
            self._weigh(cut, moves=True)

    def _weigh(self, cut: Cut, moves: bool) -> None:
        """Make a screen of a place that is proven, or grow the screens that lie there."""
        if not (proof := self._evidence.take_proof(cut, moves)):
            return
        if self._view.is_foreign:  # Nothing hides the lens, so the camera did move.
            self._keep(())
        parts = [s for s in self.memory.screens if _overlap(s.corners, cut.whole)]
        others = [screen for screen in self.memory.screens if screen not in parts]
        outlines = [*(proven.whole for proven in proof), *(part.corners for part in parts)]
        places = np.concatenate([quads.points(outline, self._shape) for outline in outlines])
        corners = quads.around(places, self._shape) or cut.whole
        if len(parts) == 1 and quads.area(corners) < 1.03 * quads.area(parts[0].corners):
            return
        if len(others) >= self._parameters.max_screens:
            others.remove(max(others, key=lambda screen: self._idle_s[screen.id]))
        id = parts[0].id if parts else hashlib.sha256(repr(corners).encode()).hexdigest()[:8]
        self._idle_s[id], self._checked_s = 0, -math.inf
        self._view.prime(self._cuts.looks[0])
        self._keep([*others, Screen(id, corners)])

    def _check_every_s(self) -> float:
        if self._view.is_foreign:
            return self._parameters.recheck_every_s
        rests = self._cuts.is_still and self._view.view is ViewMatch.SAME
        return self._parameters.still_check_every_s if rests else self._parameters.check_every_s

    def _check(
        self, at_s: float, thumbnail: Grey, regions: Sequence[Corners], figures: Sequence[Corners]
    ) -> None:
        """Forget the screens of a view that the camera has left, and those that have gone."""
        parameters, screens = self._parameters, self.memory.screens
        since_s, self._checked_s = self._checked_s, at_s
        watched_s = (
            at_s - since_s if 0 <= at_s - since_s <= 2 * parameters.still_check_every_s else 0
        )
        passing = [*figures, *regions, *(screen.corners for screen in screens)]
        if self._view.has_moved(watched_s, thumbnail, passing):
            self._keep(())
            return
        for screen in screens:
            id, corners = screen.id, screen.corners
            shows = self._playback.changed_since(corners, since_s)
            self._idle_s[id] = 0 if shows else self._idle_s[id] + watched_s
            if shows or not has_gone(thumbnail, corners):
                self._missing_s[id] = 0
            elif self._view.view is ViewMatch.SAME and not any(
                _overlap(corners, f) for f in figures
            ):
                self._missing_s[id] += watched_s
        self._keep(
            [
                screen
                for screen in screens
                if self._missing_s[screen.id] < parameters.gone_after_s
                and self._idle_s[screen.id] < 3600 * parameters.max_idle_h
            ]
        )

    def _keep(self, screens: Sequence[Screen]) -> None:
        ids = [screen.id for screen in screens]
        if not ids:
            self._view = ViewWatch()
        self._idle_s = {id: self._idle_s.get(id, 0) for id in ids}
        self._missing_s = {id: self._missing_s.get(id, 0) for id in ids}
        idle_h = {id: int(idle_s // 3600) for id, idle_s in self._idle_s.items()}
        if (memory := ScreenMemory(tuple(screens), self._view.landmarks, idle_h)) != self.memory:
            self.memory = memory
        counting = tuple(s for s in screens if not s.lies_on(self._dismissed))
        if (counting := () if self._view.is_foreign else counting) != self.screens:
            self.screens, self._masks = counting, {}


def _overlap(corners: Corners, other: Corners) -> bool:
    return max(quads.share_on(corners, other), quads.share_on(other, corners)) > 0.6
