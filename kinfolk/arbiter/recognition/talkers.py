"""Which face spoke, from the two kinds of evidence that its lips give."""

import math

from kinfolk.values import Encounter, Lips, Track

MAX_FACES_CHECKED = 4
"""Asking the lips is costly, so of more faces than this only the largest are asked."""
LIP_BOUNDS = -5.0, 6.0
"""The least and the most that lips can say, so that they need not be asked when neither matters."""
SPOKE = 0.5
"""The evidence from which a face counts as having spoken."""

_CHATTING = 0.25
"""The share of other people's utterances during which somebody's own mouth talks."""
_LEAD = 1.0
_SURELY_TALKING = 30.0


def lip_evidence(lips: Lips, track: Track) -> float:
    """Return the log-likelihood ratio that this face said what was heard."""
    return joined(lips.talking(track), lips.synchrony(track))


def joined(talking: float, synchrony: float) -> float:
    """A mouth that talks may be chatting under another voice, so only synchrony is proof."""
    talking -= math.log(1 - _CHATTING + _CHATTING * math.exp(talking))
    return min(max(talking + synchrony, LIP_BOUNDS[0]), LIP_BOUNDS[1])


def is_talker(encounter: Encounter, track: Track) -> bool:
    """Whether this face seems to speak, and no other does nearly as much. It is no proof."""
    lips = encounter.lips
    if _is_below(SPOKE, lips, track):
        return False
    others = [t for t in encounter.tracks if t.id != track.id and t.overlaps(track)]
    rivals = sorted(others, key=lambda t: -t.box.area)[: MAX_FACES_CHECKED - 1]
    return all(_is_below(lip_evidence(lips, track) - _LEAD, lips, rival) for rival in rivals)


def _is_below(bound: float, lips: Lips, track: Track) -> bool:
    """Synchrony is cheaper than the network, and often settles it alone."""
    return (
        joined(_SURELY_TALKING, lips.synchrony(track)) < bound or lip_evidence(lips, track) < bound
    )
