"""Who spoke: the voice's likelihood, times the prior that the room and the lips give."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

from kinfolk.arbiter.recognition.context import Context, Shares
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.scoring import CONFUSED_LEAD, MIN_LEAD, log_prior, rank
from kinfolk.arbiter.recognition.talkers import LIP_BOUNDS, MAX_FACES_CHECKED, SPOKE, lip_evidence
from kinfolk.values import IN_SYNCHRONY, Lips, Track, Verdict
from kinfolk.words import Modality

_SAID_IT = 1.0
"""The synchrony from which a name that the voice alone would not give is more than presumed."""
_VOICELESS_SPOKE = 2.0
"""The lips' evidence at which a member who has no voice sample takes any name off a voice."""


@dataclass(frozen=True)
class Speaker:
    verdict: Verdict
    """With all that the room knows."""
    voice: Verdict
    """By the voice alone. Only this may teach."""
    track_id: int | None = None
    """The face that was seen to talk, or that has the name of a voice which is sure by itself."""

    @property
    def is_presumed(self) -> bool:
        """The name rests on their being there, so it cannot show that they are."""
        return self.track_id is None and self.verdict.person_id not in (None, self.voice.person_id)


def name_speaker(
    voice: Verdict, faces: Mapping[Track, Verdict], galleries: Galleries, lips: Lips, room: Context
) -> Speaker:
    """The lips of the largest faces are asked, one by one, until no answer can change the name."""
    faces = {track: face for track, face in faces.items() if face.repeats_id is None}
    # Nothing tells the voice of a member enrolled by face alone from a relative's, but their lips.
    voiceless = [t for t, f in faces.items() if f.person_id and f.person_id not in voice.log_odds]
    for track in voiceless[:MAX_FACES_CHECKED] if voice.person_id else ():
        if lip_evidence(lips, track) > _VOICELESS_SPOKE:
            return Speaker(Verdict(), voice)
    own = face_of(voice, faces)
    # What was taken for their portrait may be the member, who has been sitting still.
    if own and not own.alive and lip_evidence(lips, own) > SPOKE:
        return Speaker(voice, voice, own.id)
    if voice.sure or not voice.log_odds:
        return Speaker(voice, voice, own.id if own and own.alive else None)

    def verdict(evidence: Mapping[Track, float]) -> Verdict:
        # What may be a portrait counts only once it is seen to speak.
        people = {t: face for t, face in faces.items() if t.alive or evidence.get(t, 0) > SPOKE}
        return _posterior(voice, room.weigh(voice.log_odds, people, evidence), galleries)

    asked: dict[Track, float] = {}
    waiting = sorted(faces, key=lambda t: (not t.alive, faces[t].nearest_id != voice.nearest_id))
    del waiting[MAX_FACES_CHECKED:]
    while waiting:
        extremes = product(LIP_BOUNDS, repeat=len(waiting))
        answers = (asked | dict(zip(waiting, each, strict=True)) for each in extremes)
        if len({verdict(answer).person_id for answer in answers}) == 1:
            break
        track = waiting.pop(0)
        asked[track] = lip_evidence(lips, track)
    found = verdict(asked)
    talker = max(asked, key=asked.__getitem__, default=None)
    if talker:
        is_theirs = found.person_id in (None, faces[talker].nearest_id, room.name_on(talker))
        talker = talker if is_theirs and asked[talker] > SPOKE else None
    if (name := found.person_id) and name != voice.person_id:
        synchrony = lips.synchrony(talker) if talker else 0
        if synchrony <= IN_SYNCHRONY and _may_be_a_twin_s(voice, name, galleries):
            return Speaker(replace(found, person_id=None), voice)
        if synchrony <= _SAID_IT:  # The mouth may only be chatting under the voice.
            talker = None
    return Speaker(found, voice, talker.id if talker else None)


def face_of(voice: Verdict, faces: Mapping[Track, Verdict]) -> Track | None:
    """The face that has the same name as the voice."""
    named = (track for track, face in faces.items() if face.person_id == voice.person_id)
    return max(named, key=lambda track: track.alive, default=None) if voice.person_id else None


def _may_be_a_twin_s(voice: Verdict, name: str, galleries: Galleries) -> bool:
    """Being in view must not decide between two members whose voices are easily confused."""
    pairs = ({one, other} for one, other, _ in galleries.fitted[Modality.VOICE].confusions())
    twins = (twin for pair in pairs if name in pair for twin in pair - {name})
    return any(voice.log_odds[name] - voice.log_odds[twin] < CONFUSED_LEAD for twin in twins)


def _posterior(voice: Verdict, weights: Shares, galleries: Galleries) -> Verdict:
    priors = {id: math.log(weights[id] / weights[None]) for id in voice.log_odds}
    plain = log_prior(len(priors))  # The voice's odds hold this one.
    log_odds = {id: odds - plain + priors[id] for id, odds in voice.log_odds.items()}
    ranking, gates = rank(log_odds), galleries.calibrations[Modality.VOICE]
    if ranking.best_id == voice.person_id:
        allowed = ranking.lead >= MIN_LEAD
    else:  # Only a strong prior may stand in for the similarity that a name needs.
        gate = gates.possible if priors[ranking.best_id] >= 0 else gates.named
        is_alike = gate is gates.possible or ranking.best_id == voice.nearest_id
        allowed = is_alike and voice.similarity >= gate.similarity and ranking.lead >= CONFUSED_LEAD
    named = allowed and ranking.confidence >= gates.named.confidence
    return replace(
        voice,
        person_id=ranking.best_id if named else None,
        confidence=ranking.confidence,
        nearest_id=ranking.best_id,
        log_odds=log_odds,
    )
