"""The rows of `replay --events`: what the daemon would have told, and what it passed over."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from kinfolk.pipeline.naming import NamedFace
from kinfolk.pipeline.pipeline import StepResult
from kinfolk.sensing.skips import Skip
from kinfolk.sensing.vision.geometry import overlap
from kinfolk.values import Box, Verdict
from kinfolk.words import Flaw

Row: TypeAlias = dict[str, Any]

_REPEAT_S = 30.0
"""A place in the picture that keeps failing for one reason is mentioned this often."""
_SETTLING_S = 1.0
"""Every face is passed over for its first moments. One that is then named needs no reason."""
_SPEECH_REASONS = {
    (True, True): "the voice is like a member's",
    (True, False): "the voice leans to a member, whose face was seen to talk",
    (False, True): "the voice is like a member's, but another face may have spoken",
    (False, False): "the voice is not enough like any member",
}
"""By whether the speech was named, and whether the voice alone would have been."""


class Trace:
    def __init__(self, room: str, names: Mapping[str, str], start_s: float, reasons: bool) -> None:
        self._room, self._names, self._start_s, self._reasons = room, names, start_s, reasons
        self._rows: list[Row] = []
        self._latest: dict[int, tuple[object, Row]] = {}
        """Each track's state, and the row that told of it."""
        self._mentioned: deque[Skip] = deque(maxlen=100)

    def rows(self) -> list[Row]:
        """Return them in the order of their times."""
        return sorted(filter(None, self._rows), key=lambda row: row["at"])

    def note(self, result: StepResult) -> None:
        if self._reasons:
            if result.faces is not None:
                self._latest = {t.face.id: self._face(t, result.at_s) for t in result.faces}
            self._rows += self._speech(result)
            for skip in filter(self._is_news, result.skips):
                self._rows.append(self._row("passed_over", skip.at_s, skip.reason, skip.box))
        for event in result.events:
            row: Row = {"event": event.topic, "at": self._at(result.at_s)} | event.fields()
            if "last_seen" in row:
                row["last_seen"] = self._at(row["last_seen"])
            self._rows.append(row)

    def _face(self, track: NamedFace, at_s: float) -> tuple[object, Row]:
        """Give a track a row when it begins, and whenever its name or its reason changes."""
        face, verdict = track.face, track.verdict
        earlier, row = self._latest.get(face.id, (None, {}))
        if (state := (track.skipped, verdict.person_id)) == earlier:
            return state, row
        if track.skipped or verdict.person_id is None:
            event, reason = "passed_over", track.skipped or "the face is not enough like any member"
        else:
            event, reason = "named", "the face is like a member's"
            if row.get("event") == "passed_over" and self._at(at_s) - row["at"] < _SETTLING_S:
                row.clear()
        row = self._row(event, at_s, reason, face.box) | self._details(
            verdict, face.looks[-1].flaws
        )
        self._rows.append(row)
        return state, row

    def _speech(self, result: StepResult) -> Iterator[Row]:
        for turn in result.turns:
            utterance, voice = turn.encounter.utterance, turn.speaker.voice
            event = "passed_over" if turn.speech.id is None else "named"
            reason = _SPEECH_REASONS[turn.speech.id is not None, voice.person_id is not None]
            yield self._row(event, utterance.start_s, reason) | self._details(
                voice, utterance.flaws
            )
        for encounter, outcome in result.outcomes.items():
            if outcome.reason:
                yield self._row("no_lesson", encounter.utterance.end_s, outcome.reason)

    def _is_news(self, skip: Skip) -> bool:
        for old in self._mentioned:
            again = old.reason is skip.reason and skip.at_s - old.at_s < _REPEAT_S
            if again and old.box and skip.box and overlap(old.box, skip.box) > 0:
                return False
        self._mentioned.append(skip)
        return True

    def _row(self, event: str, at_s: float, reason: str, box: Box | None = None) -> Row:
        return {
            "event": event,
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
        return round(max(0.0, at_s - self._start_s), 2)
