"""One verdict from a face and a voice that may belong together."""

import math
from dataclasses import replace

import numpy as np

from kinfolk.arbiter.recognition.scoring import CONFUSED_LEAD, log_prior, log_total, rank
from kinfolk.values import Verdict

FUSED_CONFIDENCE = 0.9
"""What a name needs when the modality asked about would not give it alone."""
FILE_DOUBT = 0.01
"""The chance that a file's voice is not that of its main face."""
TALKING_DOUBT = 0.02
"""The chance that a face which passed the talking check did not speak."""


def fuse(subject: Verdict, witness: Verdict, doubt: float) -> Verdict:
    """Say who the subject is, given a witness that is somebody else with probability `doubt`.

    The doubt bounds what the witness can add or take away. So however clear it is, it neither
    lends its name to a clear stranger nor takes the name of a clear member.
    """
    if not subject.log_odds or not witness.log_odds:
        return subject
    if max(subject.log_odds.values()) < 0 and not subject.poor:
        return subject  # More likely a stranger, and with no cover or noise to excuse it.
    apart = math.log(doubt / 2) + log_total(witness.log_odds)
    together = math.log(1 - doubt)
    prior = log_prior(len(witness.log_odds))  # The subject's odds hold it already.
    # A member with no sample in the subject's modality is a stranger to it.
    absent = {p: odds for p, odds in witness.log_odds.items() if p not in subject.log_odds}
    stranger = np.logaddexp(together + log_total(absent), apart)
    log_odds = {
        person: odds
        + float(np.logaddexp(together + witness.log_odds[person] - prior, apart) - stranger)
        if person in witness.log_odds
        else odds
        for person, odds in subject.log_odds.items()
    }
    ranking = rank(log_odds)
    alone = subject.person_id == ranking.best_id
    agreed = alone and witness.person_id == ranking.best_id
    backed = subject.nearest_id == witness.nearest_id or witness.person_id == ranking.best_id
    # What the subject could not settle may be a tie between two who are easily confused.
    settled = alone or (backed and ranking.lead >= CONFUSED_LEAD)
    named = (
        agreed or (alone and subject.sure) or (settled and ranking.confidence >= FUSED_CONFIDENCE)
    )
    return replace(
        subject,
        person_id=ranking.best_id if named else None,
        confidence=ranking.confidence,
        sure=alone and subject.sure,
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
