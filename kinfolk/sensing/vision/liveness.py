"""Telling a person from a picture of one, by movement that a flat picture cannot make.

A picture in a hand, or seen by a shaking camera, moves all of a piece, and noise and compression
add a little that looks like life. A head that is nearly at rest shows no more than that, so a faint
sign counts only in a face that has hardly slid about. A lively head changes too much for any one
comparison to be clear, so its evidence is added up. A picture that moves fast can still be aligned
with itself, and a head that moves fast cannot. The thresholds were chosen on the scenes of
`kinfolk lab liveness --fitting`, and on one sitcom.
"""

import math
from dataclasses import dataclass

from kinfolk.sensing.vision.nonrigid_motion import (
    Edges,
    least_change,
    misfit,
    movement,
    shifted_share,
)
from kinfolk.sensing.vision.patches import FacePatch, has_stirred, sketch

_MOVED_SHARE = 0.36
"""Noise gives about 0.1, and harsh light or compression up to 0.3."""
_SHARE_OF_SWING, _MAX_MOVED_SHARE = 0.8, 0.45
"""A faint sign needs a plainer shift, the more the face has slid about."""
_FAINT_PX, _FAINT_OF_SWING = 0.003, 0.17
_CLEAR_PX, _CLEAR_OF_FLAT = 0.05, 0.01
_CHANCE_OF_UNEXPLAINED_SQUARED = 0.55
"""A poor alignment, or an arm that passes in front, looks somewhat like a head that turns."""
_COVERED_PX, _UNCHANGED = 0.3, 0.25
"""Much that is unexplained, beside parts that have not changed, is something passing in front."""
_MAX_SWING_PX, _SWING_FADES_S = 2.0, 10.0

_NEW_S, _MOVING_EVERY_S, _EVERY_S, _SURE_EVERY_S = 1.0, 0.15, 0.3, 5.0
_MIN_APART_S, _MAX_APART_S = 0.11, 2.0
"""For a frame or two, an encoder moves some blocks of a picture and leaves others behind."""
_DOUBT_A_SECOND, _MAX_DOUBT = 0.3, 2.5
_SURE_SIGNS, _MAX_SIGNS = 4, 12
_HOLD_S = 4.0
"""Times the cube of the signs of life: a fluke lasts seconds, and a sleeper two hours."""

_MIN_STEP_S, _MAX_STEP_S = 0.16, 0.6
_LIVELY_SHARE = 0.3
"""With less of a shift than this, a change is taken for noise or light, however large it is."""
_ENOUGH_EVIDENCE = 0.75
"""Log odds. Raising it keeps lively people waiting, and lowering it lets in hand-held pictures."""
_MAX_EVIDENCE = 3.0
"""For one step, and against in all. So one jolt cannot bring a still picture to life."""
_STILL_EVIDENCE = -0.5
_HEAD_MISFIT = 0.015
"""Raising it keeps people who move fast waiting, and lowering it lets in hand-held pictures."""


@dataclass(frozen=True, eq=False)
class _Liveliness:
    """A CUSUM test on the log odds, from step to step, that a head moves and not a picture."""

    patch: FacePatch
    evidence: float = 0.0
    misfit: float = 0.0
    """Of the last step."""

    def after(self, patch: FacePatch) -> "_Liveliness":
        step_s = patch.at_s - self.patch.at_s
        if step_s < _MIN_STEP_S:
            return self
        gain = step_misfit = 0.0
        if step_s <= _MAX_STEP_S and patch.angle == self.patch.angle:
            gain = _STILL_EVIDENCE
            if has_stirred(sketch(self.patch), sketch(patch)):
                before, now = Edges.of(self.patch), Edges.of(patch)
                gain, step_misfit = min(_log_odds(before, now), _MAX_EVIDENCE), misfit(before, now)
        return _Liveliness(patch, max(self.evidence + gain, -_MAX_EVIDENCE), step_misfit)


def _log_odds(before: Edges, now: Edges) -> float:
    """A logistic regression. What passes before a picture leaves some of it unchanged."""
    if shifted_share(before, now) < _LIVELY_SHARE or (moved := movement(before, now)) is None:
        return 0.0
    return (
        9.5
        + 3.5 * math.log(moved.head_px + 0.005)
        - 2 * math.log(moved.unexplained_px + 0.01)
        - 2 * math.log(moved.flat_px + 0.1)
        + 2 * math.log(least_change(before, now) + 0.01)
    )


class Liveness:
    def __init__(self) -> None:
        self.alive = False
        self._anchor: tuple[FacePatch, Edges] | None = None
        self._liveliness: _Liveliness | None = None
        self._first_s = self._checked_s = self._sign_s = -math.inf
        self._signs = 0
        self._doubt = 0.0
        """How many signs it would take to outweigh the stillness seen so far."""
        self._swing_px = 0.0
        """How far the face has lately slid with no sign of life."""

    def take_over(self, lost: "Liveness", at_s: float) -> None:
        """Trust a living face that was just lost as if it had shown one sign, and no longer."""
        self.alive, self._signs = True, 1
        self._sign_s = min(at_s, lost._trusted_until_s - _HOLD_S)

    @property
    def _trusted_until_s(self) -> float:
        return self._sign_s + _HOLD_S * self._signs**3

    def see(self, patch: FacePatch) -> None:
        at_s = patch.at_s
        if self._anchor is None:
            self._first_s = self._checked_s = at_s
        if self._signs < _SURE_SIGNS:
            self._add_evidence(patch)
        # A new estimate of the roll turns the patch, which is no movement of the face.
        if self._anchor is None or self._anchor[0].angle != patch.angle:
            self._anchor = patch, Edges.of(patch)
            return
        anchor, before = self._anchor
        # Somebody who walks is twice in the same part of a patch only as it catches up with them.
        caught_up = anchor.region != patch.region
        if not self._is_due(at_s, caught_up, at_s - anchor.at_s):
            return
        self._pass_time(at_s)
        now = Edges.of(patch)
        if lively := self._shows_life(before, now, caught_up):
            self._count_sign(at_s)
        if lively or caught_up or at_s - anchor.at_s >= _MAX_APART_S:
            self._anchor = patch, now

    def _add_evidence(self, patch: FacePatch) -> None:
        self._liveliness = self._liveliness.after(patch) if self._liveliness else _Liveliness(patch)
        if self._liveliness.evidence > _ENOUGH_EVIDENCE:
            self._liveliness, self._doubt = _Liveliness(patch), 0
            self._count_sign(patch.at_s)
        elif self._liveliness.patch is patch and self._liveliness.misfit > _HEAD_MISFIT:
            self._count_sign(patch.at_s)

    def _is_due(self, at_s: float, caught_up: bool, apart_s: float) -> bool:
        if self._signs == _MAX_SIGNS:
            return at_s - self._checked_s >= _SURE_EVERY_S
        every_s = _EVERY_S
        if not self.alive and at_s - self._first_s < _NEW_S:
            every_s = 0
        elif not self.alive and self._swing_px > 0.75 * _MAX_SWING_PX:
            every_s = _MOVING_EVERY_S
        return caught_up or (apart_s >= _MIN_APART_S and at_s - self._checked_s >= every_s)

    def _pass_time(self, at_s: float) -> None:
        passed_s, self._checked_s = at_s - self._checked_s, at_s
        self._doubt = min(self._doubt + _DOUBT_A_SECOND * passed_s, _MAX_DOUBT)
        self._swing_px *= math.exp(-passed_s / _SWING_FADES_S)
        if self.alive and at_s > self._trusted_until_s:
            self.alive, self._signs = False, 0

    def _shows_life(self, before: Edges, now: Edges, caught_up: bool) -> bool:
        shifted = shifted_share(before, now)
        if shifted > _MOVED_SHARE and self._signs >= _SURE_SIGNS:
            return True
        if (moved := movement(before, now)) is None:
            self._swing_px = _MAX_SWING_PX
            return False
        flat_px = _MAX_SWING_PX if caught_up else min(moved.flat_px, _MAX_SWING_PX)
        swing_px = max(self._swing_px, flat_px)
        chance_px = _CHANCE_OF_UNEXPLAINED_SQUARED * moved.unexplained_px**2
        clear_px = _CLEAR_PX + _CLEAR_OF_FLAT * flat_px + chance_px
        faint_px = max(_FAINT_PX + _FAINT_OF_SWING * swing_px, chance_px)
        is_plain = shifted > min(_MOVED_SHARE + _SHARE_OF_SWING * swing_px, _MAX_MOVED_SHARE)
        is_covered = moved.unexplained_px > _COVERED_PX and least_change(before, now) < _UNCHANGED
        if (moved.head_px > clear_px and not is_covered) or (is_plain and moved.head_px > faint_px):
            return True
        self._swing_px = swing_px
        return False

    def _count_sign(self, at_s: float) -> None:
        self._doubt = max(self._doubt - 1, -1)
        if self._doubt < 0 or self._signs >= _SURE_SIGNS:
            self.alive, self._sign_s = True, at_s
            self._signs = min(self._signs + 1, _MAX_SIGNS)
