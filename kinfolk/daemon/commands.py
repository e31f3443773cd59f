"""A room's voice commands: who gave each, with the camera's help, and what it teaches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import inf

import numpy as np

from kinfolk.arbiter.arbiter import Arbiter, Outcome
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.speaker import Speaker
from kinfolk.arbiter.vectors import unit
from kinfolk.daemon.review.questions import offer_command
from kinfolk.daemon.satellite_stream import Part
from kinfolk.household.household import Household
from kinfolk.pipeline.pipeline import Voice
from kinfolk.sensing.active_speaker.av_offset import LAGS_S
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.perception import Perception
from kinfolk.settings import Room
from kinfolk.values import Clip, Encounter, Utterance, Verdict
from kinfolk.words import Flaw, Modality

EXPIRES_AFTER_S = 30.0
"""Long enough for a slow conversation agent, which may read the speaker again after each tool."""
_ECHO_S = 1.5
"""The room's own microphone also hears the wake word before, and may lag after."""


def as_one(parts: Sequence[Part], galleries: Galleries) -> Utterance:
    """Return a whole command's voice, at the time of its longest part."""
    spoken = [part.utterance for part in parts]
    mixed = any(Flaw.MIXED in u.flaws for u in spoken) or any(
        _are_two(one, other, galleries) for one, other in combinations(spoken, 2)
    )
    longest = _longest(parts).utterance
    return replace(
        longest,
        clip=Clip(np.concatenate([u.clip.audio for u in spoken])),
        embedding=unit(np.sum([u.clip.speech_s * u.embedding for u in spoken], axis=0)),
        flaws=longest.flaws | ({Flaw.MIXED} if mixed else set()),
    )


def by_voice(command: Utterance, galleries: Galleries) -> Speaker:
    """Of two who speak in one command, nobody can say which gave it."""
    verdict = Verdict() if Flaw.MIXED in command.flaws else galleries.judge_voice(command)
    return Speaker(verdict, verdict)


def _are_two(one: Utterance, other: Utterance, galleries: Galleries) -> bool:
    names = {galleries.judge_voice(spoken).person_id for spoken in (one, other)}
    if None not in names:
        return len(names) > 1
    telling = Flaw.SHORT not in one.flaws | other.flaws
    same = galleries.calibrations[Modality.VOICE].same_similarity
    return telling and bool(one.embedding @ other.embedding < same)


def _longest(parts: Sequence[Part]) -> Part:
    return max(parts, key=lambda part: part.utterance.clip.speech_s)


class RoomCommands:
    """Used under the driver's lock. A satellite has its own clock, and so its own offset."""

    def __init__(
        self,
        room: Room,
        household: Household,
        arbiter: Arbiter,
        perception: Perception,
        sources: Mapping[Modality, str],
    ) -> None:
        self.span_s = (-inf, -inf)
        """When the latest command was heard. Any thread may replace it."""
        self._room = room.through_satellite()
        self._household, self._arbiter, self._perception = household, arbiter, perception
        self._sources = {**sources, Modality.VOICE: str(self._room.microphone)}
        self._waiting: list[Part] = []
        self.offset = household.av_offset(self._room)
        perception.overlooked = self._is_echo

    def hear(self, parts: Sequence[Part]) -> Voice:
        """Name a command's speaker at once. What it teaches waits for a camera that lags."""
        command = as_one(parts, self._arbiter.galleries)
        encounter = self._encounter(Part(command, _longest(parts).segment))
        if Flaw.MIXED in command.flaws:
            return Voice(encounter, by_voice(command, self._arbiter.galleries))
        speaker = self._arbiter.hear(encounter)
        if not speaker.voice.sure:
            offer_command(self._household, encounter, self._sources[Modality.VOICE])
        self._waiting += parts
        return Voice(encounter, speaker)

    def outcomes(self) -> Iterator[Outcome]:
        """Consider the commands of which the camera has by now shown all that it will."""
        seen_s = latest.at_s if (latest := self._perception.latest) else inf
        while self._waiting and self._waiting[0].utterance.end_s + LAGS_S[-1] <= seen_s:
            encounter = self._encounter(self._waiting.pop(0))
            if self._household.settings.learning.enabled:
                yield self._arbiter.consider(encounter, self._sources)
            # Naming needs the clock offset too, so it is estimated even where nothing is learned.
            if (track := self._arbiter.true_pair(encounter)) is not None:
                self._perception.note_true_pair(encounter, track)

    def keep_offset(self) -> None:
        self._household.keep_av_offset(self._room, self.offset)

    def _encounter(self, part: Part) -> Encounter:
        return self._perception.encounter(part.utterance, part.segment, self.offset)

    def _is_echo(self, segment: Segment) -> bool:
        """A command that two microphones hear must be told once, and vouch for a lesson once."""
        from_s, to_s = self.span_s
        return from_s - _ECHO_S <= sum(segment.span_s) / 2 <= to_s + _ECHO_S
