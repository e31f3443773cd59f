"""What is remembered of one face while it is followed."""

import itertools
import math
from collections import deque
from dataclasses import replace

import numpy as np

from kinfolk.head_pose import HeadPose
from kinfolk.sensing.vision.geometry import centre, square_around
from kinfolk.sensing.vision.liveness import Liveness
from kinfolk.sensing.vision.patches import (
    PATCH_TIMES,
    FacePatch,
    has_moved,
    has_stirred,
    sketch,
    take_patch,
    unlikeness,
)
from kinfolk.sensing.vision.pixels import Grey
from kinfolk.values import Box, Detection, Look, Track

NEW_S = 2.0
"""A face that has no name by now is a visitor's or a picture, and nobody waits for it."""

_CALM_AFTER_S, _PICTURE_AFTER_S = 0.7, 30.0
_KEPT_LOOKS = 5
_FIRST_LOOKS, _FIRST_LOOKS_EVERY_S = 3, 0.23
_LOOK_EVERY_S, _STEADY_LOOK_EVERY_S = 0.47, 5.0
_PATIENCE_S, _STRANGER_LOOK_EVERY_S = 4.0, 2.0
"""A face that is still unsettled after this long is most likely a visitor's."""
_FIND_EVERY_S, _CALM_FIND_EVERY_S = 0.23, 0.47
_ONLOOKER_STEP_S, _ONLOOKER_FIND_EVERY_S = 0.11, 0.95
_STILL_TIMES = 6
"""A face that has not stirred waits this many times longer for the networks."""
_JUMP, _JUMP_TIMES_USUAL = 0.03, 5
"""From frame to frame. Two people in one place differed by 0.07 at least, 0.35 as a rule."""
_DRIFT = 0.15

_track_ids = itertools.count(1)


class Tracklet:
    def __init__(self, look: Look, found: Detection, grey: Grey) -> None:
        self.id = next(_track_ids)
        self.first_s = look.at_s
        self.looks: deque[Look] = deque(maxlen=_KEPT_LOOKS)
        self.patches: deque[FacePatch] = deque()
        self.liveness = Liveness()
        self.steady: bool | None = None
        """None while nobody judges the face, as in enrollment, which wants many looks."""
        self.is_onlooker = False
        """It is one of a crowd's smaller faces, whose lips are not read."""
        self._usual_change, self._shifted_s = 0.0, look.at_s
        region = square_around(found.box, PATCH_TIMES)
        self._patch = take_patch(look.at_s, grey, region, found.angle)
        self.resume(look, found, grey)

    @property
    def place(self) -> Box:
        """Where it is, as finely as anybody cares. A settled face's jitter is no news."""
        return self._patch.region if self.steady else self.box

    @property
    def is_calm(self) -> bool:
        """Nobody waits for its name, and it keeps its place."""
        if not self.liveness.alive:  # Telling a picture from a person takes every frame.
            return self.last_s - self._shifted_s >= _PICTURE_AFTER_S
        is_awaited = not self.steady and self.last_s - self.first_s < NEW_S
        return not is_awaited and self.last_s - self._shifted_s >= _CALM_AFTER_S

    @property
    def has_stirred(self) -> bool:
        """It looks other than in the oldest patch that is kept."""
        return has_stirred(sketch(self.patches[0]), self._sketch)

    @property
    def angle(self) -> float:
        return self._patch.angle

    def track(self) -> Track:
        looks = tuple(self.looks)
        return Track(self.id, self.first_s, self.last_s, self.box, looks, self.liveness.alive)

    def similarity(self, look: Look) -> float:
        return float(np.mean([known.embedding @ look.embedding for known in self.looks]))

    def resume(self, look: Look, found: Detection, grey: Grey) -> None:
        """Take up following, on a look that has been checked to be this face."""
        self.last_s = look.at_s
        self.aligned = found
        """The detection whose angle was last checked."""
        self._patch = take_patch(look.at_s, grey, self._patch.region, found.angle)
        self._sketch = sketch(self._patch)
        self.move_to(found, grey)
        self.add_look(look)

    def rests_at(self, at_s: float) -> bool:
        """Whether this frame can be passed over, as if the camera were a slow one."""
        is_settled = bool(self.steady) and self.liveness.alive
        return self.is_onlooker and is_settled and at_s - self._patch.at_s < _ONLOOKER_STEP_S

    def carries_on(self, at_s: float, grey: Grey) -> bool:
        """Step to the next frame, unless the picture here has jumped as it does at a cut."""
        patch = take_patch(at_s, grey, self._patch.region, self.angle)
        now = sketch(patch)
        change = unlikeness(self._sketch, now) if has_stirred(self._sketch, now) else 0.0
        usual, self._usual_change = self._usual_change, 0.8 * self._usual_change + 0.2 * change
        if change > _JUMP + min(_JUMP_TIMES_USUAL * usual, 2 * _JUMP):
            return False
        self._patch, self._sketch, self.last_s = patch, now, at_s
        return True

    def needs_finding(self) -> bool:
        if (waited_s := self.last_s - self._found_s) < _FIND_EVERY_S:
            return False
        every_s = _FIND_EVERY_S
        if self.steady and not has_moved(self._found_as, self._sketch):
            every_s = _ONLOOKER_FIND_EVERY_S if self.is_onlooker else _CALM_FIND_EVERY_S
        waited = waited_s / every_s
        return waited >= _STILL_TIMES or (waited >= 1 and has_stirred(self._found_as, self._sketch))

    def needs_look(self) -> bool:
        every_s = _STEADY_LOOK_EVERY_S if self.steady else _LOOK_EVERY_S
        if len(self.looks) < _FIRST_LOOKS and not self.steady:
            every_s = _FIRST_LOOKS_EVERY_S
        elif self.steady is False and self._stays_turned_aside():
            every_s = _STEADY_LOOK_EVERY_S
        elif self.steady is False and self.last_s - self.first_s > _PATIENCE_S:
            every_s = _STRANGER_LOOK_EVERY_S
        waited_s = self.last_s - self.looks[-1].at_s
        if not has_stirred(self._looked_as, self._sketch) and len(self.looks) >= _FIRST_LOOKS:
            return waited_s >= every_s * _STILL_TIMES
        # A slow dissolve or a fade never jumps, but it does drift.
        return waited_s >= every_s or unlikeness(self._looked_as, self._sketch) > _DRIFT

    def _stays_turned_aside(self) -> bool:
        """One more look at a profile that several have left nameless tells nothing new."""
        profiles = sum(look.profile and not look.frontal for look in self.looks)
        return profiles == _KEPT_LOOKS and not HeadPose.of(self._landmarks).is_frontal

    def move_to(self, found: Detection, grey: Grey) -> None:
        self.box, self._landmarks, self._found_s = found.box, found.landmarks, self.last_s
        held, wanted = self._patch.region, square_around(found.box, PATCH_TIMES)
        # Holding the region still keeps the detector's jitter out of the patches.
        off_px = math.dist(centre(held), centre(wanted)) + abs(held.width - wanted.width) / 2
        if off_px > 0.1 * held.width or found.angle != self.angle:
            self._patch = take_patch(self.last_s, grey, wanted, found.angle)
            self._sketch, self._shifted_s = sketch(self._patch), self.last_s
        self._patch = replace(self._patch, landmarks=found.landmarks)
        self._found_as = self._sketch

    def add_look(self, look: Look) -> None:
        self.looks.append(look)
        self._looked_as = self._sketch

    def record(self, keep_s: float) -> None:
        """Close this frame, once it is certain that it shows this face."""
        self.liveness.see(self._patch)
        self.patches.append(self._patch)
        self.drop_patches(self.last_s - keep_s)

    def drop_patches(self, before_s: float) -> None:
        while self.patches and self.patches[0].at_s < before_s:
            self.patches.popleft()
