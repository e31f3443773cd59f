"""Collects one person's speech from utterances, and packs it into clips worth storing."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from kinfolk.arbiter.recognition.clustering import Cluster, LeaderClustering, singleton
from kinfolk.arbiter.recognition.likeness import Thresholds, speech_in
from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment.prompts import NOT_ON_LIPS, READ_ON, advice_on
from kinfolk.enrollment.roster import Mismatch, Roster
from kinfolk.values import SAMPLE_RATE_HZ, Audio, Capture, Clip, Utterance
from kinfolk.words import Modality

WANTED_SPEECH_S = 25.0
LEAST_SPEECH_S = 1.2
"""Of 3 s of read speech the VAD leaves 2.5 s as a rule, and this much 97 times in 100."""
NOTABLE_SPEECH_S = 2.0
"""Less than this is left out without a word: it may be a laugh or a cough."""
_SHORTEST_CLIP_S = 2.0
_LONGEST_CLIP_S = 4.0
_BRIEF_S = 6.0
"""So little speech is seldom of two people, and its few pieces match each other by luck."""
_MAX_PIECES = 200
_LEAST_SHARE = 0.25

VoiceFilter: TypeAlias = Callable[[Sequence[Cluster[Capture]]], list[Cluster[Capture]]]


class SpeechCollector:
    """Takes whatever one microphone hears while a person is asked to talk, and keeps theirs.

    Theirs is the voice heard most that can be the person's. A coaching parent or a television
    is left out, as another member or as unlike the rest, or for not being on the person's lips.
    """

    def __init__(self, networks: Networks, roster: Roster, source: str) -> None:
        self._networks = networks
        self._roster = roster
        self.source = source
        self._pieces: deque[Capture] = deque(maxlen=_MAX_PIECES)
        self._own: Sequence[Capture] = ()
        self.mismatch: Mismatch | None = None
        """Why the voice heard most is not the person's, if it is not."""

    @property
    def speech_s(self) -> float:
        return speech_in(self._own)

    @property
    def left_out_s(self) -> float:
        return self.heard_s - self.speech_s

    @property
    def heard_s(self) -> float:
        return speech_in(self._pieces)

    def hear(self, utterance: Utterance) -> str | None:
        """Take an utterance. Return why it does not count, as a sentence, or None if it does."""
        return advice_on(utterance.flaws) or self.take(
            pieces_of(utterance, self.source, self._networks)
        )

    def take(self, heard: Sequence[Capture], on_lips: VoiceFilter = list) -> str | None:
        """Take an utterance's pieces, and answer as `hear` does."""
        self._pieces.extend(heard)
        mismatches = self.judge(on_lips)
        if any(piece in self._own for piece in heard):
            return None
        why = next(mismatch for voice, mismatch in mismatches.items() if heard[0] in voice.members)
        if not (self._own or self.mismatch or (why and why.member)):
            return NOT_ON_LIPS if self.heard_s >= _BRIEF_S else READ_ON
        return f"That sounded like {(why and why.member) or 'somebody else'}, so it was left out."

    def judge(self, on_lips: VoiceFilter) -> dict[Cluster[Capture], Mismatch | None]:
        """Decide which voice is the person's. Return all, with what the roster says of each."""
        voices = tell_apart(self._pieces, self._networks)
        mismatches = {v: self._roster.mismatch(Modality.VOICE, v.centroid) for v in voices}
        said = on_lips(voices) if voices else []
        self.mismatch = mismatches[said[0]] if said else None
        possible = [voice for voice in said if not mismatches[voice]]
        # A few stray pieces of a member's voice must not pass for a person of their own.
        enough = possible and possible[0].weight >= _LEAST_SHARE * said[0].weight
        self._own = possible[0].members if enough else ()
        return mismatches

    def clips(self) -> list[Capture]:
        """Return what is ready to store, which is nothing if there is too little."""
        return pack([piece for piece in self._pieces if piece in self._own], self._networks)


def pieces_of(utterance: Utterance, source: str, networks: Networks) -> list[Capture]:
    """Cut a long utterance, in which the speaker may change, into pieces to judge one by one."""
    if utterance.clip.speech_s <= _LONGEST_CLIP_S:
        return [Capture(utterance.clip, utterance.embedding, source)]
    return cut(utterance.clip.audio, source, networks)


def tell_apart(pieces: Collection[Capture], networks: Networks) -> list[Cluster[Capture]]:
    """Return the voices in what one microphone heard, the one heard most first."""
    calibration = networks.voice_embedder.calibration
    thresholds = Thresholds.of(Modality.VOICE, calibration)
    same = thresholds.across_files if speech_in(pieces) < _BRIEF_S else thresholds.within_recording
    return LeaderClustering[Capture](same).fit(singleton(piece, calibration) for piece in pieces)


def pack(pieces: Sequence[Capture], networks: Networks) -> list[Capture]:
    """Join one speaker's pieces and cut them into even clips, each from one source if it can be."""
    by_source: defaultdict[str, list[Capture]] = defaultdict(list)
    for piece in pieces:
        by_source[piece.source].append(piece)
    runs: list[list[Capture]] = []
    short: list[Capture] = []
    for run in by_source.values():
        if speech_in(run) >= _SHORTEST_CLIP_S:
            runs.append(run)
        elif speech_in(short := short + run) >= _SHORTEST_CLIP_S:
            runs.append(short)
            short = []
    if speech_in(short) >= LEAST_SPEECH_S:
        runs.append(short)
    elif runs:
        runs[-1] += short
    return [clip for run in runs for clip in cut(_audio_of(run), run[0].source, networks)]


def _audio_of(pieces: Iterable[Capture]) -> Audio:
    return np.concatenate([p.media.audio for p in pieces if isinstance(p.media, Clip)])


def cut(audio: Audio, source: str, networks: Networks) -> list[Capture]:
    count = math.ceil(len(audio) / SAMPLE_RATE_HZ / _LONGEST_CLIP_S)
    clips = [Clip(part.copy()) for part in np.array_split(audio, count)]
    return [Capture(clip, networks.voice_embedder.embed(clip), source) for clip in clips]
