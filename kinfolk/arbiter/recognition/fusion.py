"""Score-level fusion: one verdict from a face and a voice that may belong together."""

import math
from dataclasses import replace

import numpy as np

from kinfolk.arbiter.recognition.scoring import CONFUSED_LEAD, log_prior, log_total, rank
from kinfolk.values import Verdict

FUSED_CONFIDENCE = 0.9
"""What a name needs when the modality asked about would not give it alone."""
FILE_DOUBT = 0.01
"""The chance that a file's voice is not that of its main face."""


def fuse(primary: Verdict, secondary: Verdict, doubt: float) -> Verdict:
    """Add to the primary verdict a secondary one, which is of somebody else with chance `doubt`.

    The doubt bounds what the secondary can add or take away. So however clear it is, it neither
    lends its name to a clear stranger nor takes the name of a clear member.
    """
    if not primary.log_odds or not secondary.log_odds:
        return primary
    if max(primary.log_odds.values()) < 0 and not primary.poor:
        return primary  # More likely a stranger, and with no cover or noise to excuse it.
    apart = math.log(doubt / 2) + log_total(secondary.log_odds)
    together = math.log(1 - doubt)
    prior = log_prior(len(secondary.log_odds))  # The primary odds hold it already.
    # A member with no sample in the primary modality is a stranger to it.
    absent = {p: odds for p, odds in secondary.log_odds.items() if p not in primary.log_odds}
    stranger = np.logaddexp(together + log_total(absent), apart)
    log_odds = {
        person: odds
        + float(np.logaddexp(together + secondary.log_odds[person] - prior, apart) - stranger)
        if person in secondary.log_odds
        else odds
        for person, odds in primary.log_odds.items()
    }
    ranking = rank(log_odds)
    alone = primary.person_id == ranking.best_id
    agreed = alone and secondary.person_id == ranking.best_id
    backed = primary.nearest_id == secondary.nearest_id or secondary.person_id == ranking.best_id
    # What the primary could not settle may be a tie between two who are easily confused.
    settled = alone or (backed and ranking.lead >= CONFUSED_LEAD)
    named = (
        agreed or (alone and primary.sure) or (settled and ranking.confidence >= FUSED_CONFIDENCE)
    )
    return replace(
        primary,
        person_id=ranking.best_id if named else None,
        confidence=ranking.confidence,
        sure=alone and primary.sure,
        nearest_id=ranking.best_id,
        log_odds=log_odds,
    )


def main_person(face: Verdict | None, voice: Verdict | None) -> Verdict:
    """Say whom a file is of: its main face, helped by its voice, or with no face its voice."""
    if face is None or face.nearest_id is None:
        return voice or Verdict()
    if voice is None:
        return face
    if voice.person_id and face.person_id is None and voice.person_id not in face.log_odds:
        return voice  # Their face is not enrolled, so it cannot speak against them.
    return fuse(face, voice, FILE_DOUBT)
