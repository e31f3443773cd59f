"""Open-set scoring: from each member's log-odds against a stranger to a posterior and a lead."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

CALIBRATED_PEOPLE = 5
"""The household that the weights are fitted on. A larger one shares the same prior out."""
RULED_OUT = -30.0
"""The log-odds of someone whom it cannot be."""
MIN_LEAD = 2.0
"""In log-odds over the runner-up. Anything closer is a near tie, and so unknown."""
CONFUSED_LEAD = 2 * MIN_LEAD
"""The wider margin between members who are easily confused."""


@dataclass(frozen=True)
class Ranking:
    best_id: str
    confidence: float
    """The probability of the best, against every other member and a stranger."""
    runner_up_id: str | None
    lead: float


def log_prior(people: int) -> float:
    """One member's log-odds against a stranger before any evidence."""
    return -math.log(max(people, CALIBRATED_PEOPLE))


def log_total(log_odds: Mapping[str, float]) -> float:
    """The log of the summed odds of all members and of a stranger, whose own are one."""
    top = max([0.0, *log_odds.values()])
    return top + math.log(math.exp(-top) + sum(math.exp(v - top) for v in log_odds.values()))


def rank(log_odds: Mapping[str, float]) -> Ranking:
    best, *rest = sorted(log_odds, key=log_odds.__getitem__, reverse=True)
    confidence = math.exp(log_odds[best] - log_total(log_odds))
    if not rest:
        return Ranking(best, confidence, None, math.inf)
    return Ranking(best, confidence, rest[0], log_odds[best] - log_odds[rest[0]])
