"""The rows of `replay --events`: what the daemon would have told, and what it passed over."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from kinfolk.pipeline.pipeline import StepResult
from kinfolk.sensing.skips import Skip
from kinfolk.sensing.vision.geometry import overlap
from kinfolk.values import Box, Verdict
from kinfolk.words import Flaw

Row: TypeAlias = dict[str, object]

_REPEAT_S = 30.0
"""A place in the picture that keeps failing for one reason is mentioned this often."""


class Trace:
    def __init__(self, room: str, names: Mapping[str, str], start_s: float, reasons: bool) -> None:
        self._room, self._names, self._start_s, self._reasons = room, names, start_s, reasons
        self._states: dict[int, object] = {}
        self._mentioned: deque[Skip] = deque(maxlen=100)

    def rows(self, result: StepResult) -> Iterator[Row]:
        for event in result.events:
            row = {"event": event.topic, "at": self._at(result.at_s)} | event.fields()
            yield row | {"last_seen": self._at(event.fields()["last_seen"])}
        if self._reasons:
            yield from self._faces(result)
            yield from self._speech(result)
            for skip in filter(self._is_news, result.skips):
                yield self._passed_over(skip.at_s, skip.reason, skip.box)

    def _faces(self, result: StepResult) -> Iterator[Row]:
        """Give a track's reason when it begins, and whenever it changes."""
        if result.tracks is None:
            return
        before = self._states
        self._states = {t.face.id: (t.skipped, t.verdict.person_id) for t in result.tracks}
        for track in result.tracks:
            face, verdict = track.face, track.verdict
            if self._states[face.id] == before.get(face.id):
                continue
            if track.skipped or verdict.person_id is None:
                reason = track.skipped or "the face is not enough like any member"
                details = self._details(verdict, face.looks[-1].flaws)
                yield self._passed_over(result.at_s, reason, face.box) | details

    def _speech(self, result: StepResult) -> Iterator[Row]:
        for turn in result.turns:
            utterance, voice = turn.encounter.utterance, turn.speaker.voice
            if turn.speech.id is None:
                reason = "the voice is not enough like any member"
                if voice.person_id is not None:
                    reason = "the voice is like a member's, but another face may have spoken"
                details = self._details(voice, utterance.flaws)
                yield self._passed_over(utterance.start_s, reason) | details
        for encounter, outcome in result.outcomes.items():
            if outcome.reason:
                reason = f"the speech taught nothing: {outcome.reason}"
                yield self._passed_over(encounter.utterance.start_s, reason)

    def _is_news(self, skip: Skip) -> bool:
        for old in self._mentioned:
            again = old.reason is skip.reason and skip.at_s - old.at_s < _REPEAT_S
            if again and old.box and skip.box and overlap(old.box, skip.box) > 0:
                return False
        self._mentioned.append(skip)
        return True

    def _passed_over(self, at_s: float, reason: str, box: Box | None = None) -> Row:
        return {
            "event": "passed_over",
            "at": self._at(at_s),
            "room": self._room,
            "modality": "face" if box else "voice",
            "box": box and box.rounded(),
            "reason": reason,
        }

    def _details(self, verdict: Verdict, flaws: frozenset[Flaw]) -> Row:
        like = self._names.get(verdict.nearest_id or "")
        return {
            "most_like": like,
            "confidence": round(verdict.confidence, 4),
            "flaws": sorted(flaws),
        }

    def _at(self, at_s: float) -> float:
        return round(at_s - self._start_s, 2)
