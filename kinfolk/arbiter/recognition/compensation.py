"""Session compensation by within-class covariance normalisation (WCCN).

A household's learned samples show how its own rooms, microphones and looks vary one person.
"""

import numpy as np

from kinfolk.values import Vector

USUAL_SPREAD = 0.05
"""A direction that holds more than this share of a sample's change is mostly taken out."""
MAX_DIRECTIONS = 12


def wccn_directions(learned: Vector, anchors: Vector) -> Vector:
    """Return the directions in which learned samples differ from their people's enrollment.

    They are mostly the room or the look that they were learned in. Left in, they would make every
    stranger in that room or with that look more like a member. Each is as long as `without` needs
    to whiten it: the further samples spread along it, the less it counts.
    """
    changes = learned - (learned * anchors).sum(axis=1, keepdims=True) * anchors
    changes = changes[anchors.any(axis=1)]
    if not changes.any():
        return learned[:0]
    spreads, directions = np.linalg.eigh(changes.T @ changes / len(changes))
    # Each sample also differs in a way of its own, such as its words, which is no room. Were that
    # counted, a few lessons would erase themselves.
    spreads = (spreads - spreads.sum() / len(changes)).clip(0)
    kept = 1 / np.hypot(1, spreads / USUAL_SPREAD)
    return np.asarray((directions * np.sqrt(1 - kept)).T[-MAX_DIRECTIONS:], np.float32)
