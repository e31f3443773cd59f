"""Speech turns: who said an utterance, or a whole voice command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.likeness import pool
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.pipeline.events import Speech
from kinfolk.sensing.audio.foreground import is_opening, loudest
from kinfolk.sensing.audio.utterances import Spoken
from kinfolk.sensing.commands import VoiceCommand
from kinfolk.values import Clip, Encounter, Probe, Utterance, Verdict
from kinfolk.words import Flaw, Modality


@dataclass(frozen=True, eq=False)
class SpeechTurn:
    encounter: Encounter
    speaker: Speaker
    speech: Speech
    """As it is told."""

    @classmethod
    def of(cls, encounter: Encounter, speaker: Speaker, names: Mapping[str, str]) -> "SpeechTurn":
        utterance, verdict = encounter.utterance, speaker.verdict
        name = names.get(verdict.person_id or "")
        likely = names.get(verdict.nearest_id or "") if round(verdict.confidence, 4) else None
        speech = Speech(
            id=name and verdict.person_id,
            person=name,
            room=encounter.room,
            confidence=round(verdict.confidence, 4) if name else 0.0,
            modalities=(Modality.VOICE,) if speaker.track_id is None else tuple(Modality),
            last_seen=utterance.end_s,
            speech_s=round(utterance.clip.speech_s, 2),
            command=encounter.command,
            likely=likely,
            likely_confidence=round(verdict.confidence, 4) if likely else 0.0,
        )
        return cls(encounter, speaker, speech)


def by_voice(command: Utterance, galleries: Galleries) -> Speaker:
    """Of two who speak in one command, nobody can say which gave it."""
    verdict = Verdict() if Flaw.MIXED in command.flaws else galleries.judge_voice(command)
    return Speaker(verdict, verdict)


def as_command(heard: Sequence[Spoken], galleries: Galleries) -> VoiceCommand:
    """Only the whole command has a speaker: its last part may be somebody else's."""
    parts = _commanding(list(heard), galleries)
    spoken = [part.utterance for part in parts]
    longest = max(parts, key=lambda part: part.utterance.clip.speech_s)
    mixed = any(Flaw.MIXED in u.flaws for u in spoken) or any(
        _are_two(one, other, galleries) for one, other in combinations(spoken, 2)
    )
    whole = replace(
        longest.utterance,
        clip=Clip(np.concatenate([u.clip.audio for u in spoken])),
        embedding=pool([Probe(u.embedding, u.clip.speech_s) for u in spoken]).embedding,
        flaws=longest.utterance.flaws | ({Flaw.MIXED} if mixed else set()),
    )
    return VoiceCommand(heard[-1].utterance.end_s, Spoken(whole, longest.segment), tuple(parts))


def _commanding(heard: list[Spoken], galleries: Galleries) -> list[Spoken]:
    """Leave out the assistant's chime or tail, which is like no member, and the background."""
    first, *rest = heard
    if rest and is_opening(first.segment):
        opener, after = (galleries.judge_voice(part.utterance) for part in heard[:2])
        agrees = opener.nearest_id == after.nearest_id and galleries.leans(Modality.VOICE, opener)
        heard = heard if opener.person_id or agrees else rest
    parts = loudest(heard)
    return parts if len(parts) == len(heard) else [p.flawed(Flaw.BACKGROUND) for p in parts]


def _are_two(one: Utterance, other: Utterance, galleries: Galleries) -> bool:
    names = {galleries.judge_voice(spoken).person_id for spoken in (one, other)}
    if None not in names:
        return len(names) > 1
    telling = Flaw.SHORT not in one.flaws | other.flaws
    same = galleries.calibrations[Modality.VOICE].same_similarity
    return telling and bool(one.embedding @ other.embedding < same)
