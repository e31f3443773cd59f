"""How a face has moved between two patches: as a plane can, and as only a head can."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.sensing.vision.patches import FacePatch

Levels: TypeAlias = NDArray[np.float32]

_SIDE, _RIM, _REACH, _BLOCKS = 48, 4, 10, 4
_CALM_BLOCKS = 3
_MIDDLE_AT, _MIN_MATCH, _MAX_SLIDE = 12, 0.45, 6
"""After a poorer match or a longer slide, a picture may be misaligned or have left the patch."""
_MIN_CHANGE, _ALIGNING_GAINS = 0.2, 2
"""A passer-by leaves parts of a portrait unchanged, and aligning does not lessen noise."""
_INNER = (slice(_RIM, -_RIM),) * 2
_MASK = np.pad(np.ones((_SIDE - 2 * _RIM,) * 2, np.uint8), _RIM)
_WHOLE = np.ones_like(_MASK)
_CORNERS = np.array([[10, 10, 38, 38], [10, 38, 10, 38], [1, 1, 1, 1]])
_Y, _X = (np.indices((_SIDE, _SIDE), np.float32)[:, *_INNER] + 0.5) / (_SIDE / 2) - 1
_NOSE, _JAW, _LIDS = (
    np.exp(-(((abs(_X) - x) / wide) ** 2) - ((_Y - y) / tall) ** 2)
    for x, y, wide, tall in ((0, 0, 0.4, 0.4), (0, 0.4, 0.3, 0.2), (0.25, -0.15, 0.15, 0.15))
)


@dataclass(frozen=True, eq=False)
class Edges:
    """Logarithms make light something added, which is taken out with all else that is broad."""

    coarse: Levels
    """Less noisy."""
    fine: Levels
    """Less touched by shadows."""

    @classmethod
    def of(cls, patch: FacePatch) -> "Edges":
        small = np.asarray(cv2.resize(patch.grey.astype(np.float32), (_SIDE, _SIDE)), np.float32)
        coarse, fine = np.log(_blurred(small, 0.9) + 8), np.log(_blurred(small, 0.6) + 20)
        return cls(coarse - _blurred(coarse, 2), fine - _blurred(fine, 1.2))


@dataclass(frozen=True)
class Movement:
    """In pixels of a face that is 30 across, which for a grown-up are 5 mm each."""

    flat_px: float
    """Sliding, rolling and coming nearer."""
    head_px: float
    """Turning, nodding, the jaw and the eyelids, beyond all that a plane could do."""
    unexplained_px: float
    """Noise, compression, shadows, and whatever passes in front."""


def shifted_share(before: Edges, now: Edges) -> float:
    """Return how much of the change, block by block, is a shift rather than noise or light."""
    mean = (before.coarse + now.coarse) / 2
    blocks = _blocks(mean, *np.gradient(mean), now.coarse - before.coarse)
    gains = _gains(blocks, 1e-4)
    shares = gains[:, 1:3].sum(axis=1) / gains[:, 1:].sum(axis=1)
    return float(np.average(shares, weights=np.linalg.norm(blocks[:, 1:3], axis=(1, 2)) + 1e-2))


def least_change(before: Edges, now: Edges) -> float:
    """Return how much the calmest blocks have changed, where 1 is beyond recognition."""
    blocks = _blocks(before.coarse, now.coarse, now.coarse - before.coarse)
    first, second, change = np.square(blocks).sum(axis=2).T
    return float(np.sort(change / (first + second + 1e-6))[_CALM_BLOCKS - 1] ** 0.5)


def movement(before: Edges, now: Edges) -> Movement | None:
    """Return None if the face has moved or changed too much to be compared."""
    middle = before.coarse[_REACH:-_REACH, _REACH:-_REACH]
    match = cv2.matchTemplate(now.coarse, middle, cv2.TM_CCOEFF_NORMED)
    slide = np.subtract(cv2.minMaxLoc(match)[3], _REACH)
    if np.abs(slide).max() >= 2 * _RIM:
        return None
    # They meet halfway, so that each loses no more than its rim.
    half = slide // 2 * (np.abs(slide).max() >= _RIM)
    coarse, fine = (np.roll(levels, half, (1, 0)) for levels in (before.coarse, before.fine))
    warp = np.column_stack([np.eye(2), slide - half]).astype(np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-4
    try:
        cv2.findTransformECC(coarse, now.coarse, warp, cv2.MOTION_AFFINE, stop, _MASK, 1)
    except cv2.error:
        return None
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(now.fine, warp, (_SIDE, _SIDE), None, flags, cv2.BORDER_REPLICATE)
    flat_px = np.linalg.norm(warp @ _CORNERS - _CORNERS[:2] + half[:, None]) / 2
    return Movement(float(flat_px), *_explain(fine, np.asarray(aligned, np.float32)))


def misfit(before: Edges, now: Edges) -> float:
    """Return 1 - correlation for the ninth of a face that fits best once it is aligned as a plane.

    Only the middle is aligned, because the room behind a head does not move with it. The answer
    is 0 unless the whole face has moved, and could be followed.
    """
    if (change := least_change(before, now)) <= _MIN_CHANGE:
        return 0.0
    middle = before.coarse[_MIDDLE_AT:-_MIDDLE_AT, _MIDDLE_AT:-_MIDDLE_AT]
    _, match, _, corner = cv2.minMaxLoc(cv2.matchTemplate(now.coarse, middle, cv2.TM_CCOEFF_NORMED))
    if match <= _MIN_MATCH or not 0 < math.dist(corner, (_MIDDLE_AT,) * 2) < _MAX_SLIDE:
        return 0.0
    warp = np.column_stack([np.eye(2), corner]).astype(np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
    try:
        cv2.findTransformECC(middle, now.coarse, warp, cv2.MOTION_AFFINE, stop, _WHOLE, 1)
    except cv2.error:
        return 0.0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(now.coarse, warp, middle.shape, None, flags, cv2.BORDER_REPLICATE)
    products = np.array([middle * aligned, middle**2, np.square(aligned)])
    both, first, second = products.reshape(3, 3, len(middle) // 3, 3, -1).sum(axis=(2, 4))
    misfits = np.sort(1 - both / np.sqrt(first * second + 1e-9), axis=None)
    return float(misfits[0]) if change**2 > _ALIGNING_GAINS * misfits[_CALM_BLOCKS - 1] else 0.0


def _explain(before: Levels, now: Levels) -> tuple[float, float]:
    """Fit the difference by light, blur and a plane's movement, and what is left by a head's."""
    mean = (before + now) / 2
    down, across = np.gradient(mean)
    blurs = [blur[_INNER] for blur in (*np.gradient(across), np.gradient(down, axis=0))]
    mean, down, across = mean[_INNER], down[_INNER], across[_INNER]
    outwards = across * _X + down * _Y
    flat = [part * ramp for part in (mean, across, down) for ramp in (1, _X, _Y)]
    flat += [outwards * _X, outwards * _Y, *blurs]
    head = [across * _NOSE, down * _NOSE, down * _JAW, down * _LIDS]
    gains = _gains(np.array([*flat, *head, (now - before)[_INNER]]).reshape(-1, _X.size), 1e-8)
    detail = np.square([across, down]).sum() + 1e-9
    return (gains[len(flat) : -1].sum() / detail) ** 0.5, (gains[-1] / detail) ** 0.5


def _blocks(*terms: Levels) -> Levels:
    """Return the inner pixels by block, and then by term."""
    size = (_SIDE - 2 * _RIM) // _BLOCKS
    blocks = np.array(terms)[:, *_INNER].reshape(-1, _BLOCKS, size, _BLOCKS, size)
    return blocks.transpose(1, 3, 0, 2, 4).reshape(_BLOCKS**2, len(terms), -1)


def _gains(terms: Levels, ridge: float) -> NDArray[np.float64]:
    """Return what each row explains of the last, beyond the rows before it, and then the rest."""
    rows = terms.astype(np.float64)
    products = rows @ rows.swapaxes(-1, -2) + ridge * np.eye(rows.shape[-2])
    return np.asarray(np.linalg.cholesky(products)[..., -1, :] ** 2)


def _blurred(levels: Levels, sigma_px: float) -> Levels:
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), sigma_px), np.float32)
