"""What the pipeline told of a scene, scored against the labels."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from kinfolk.lab.scenarios.labels import Labels, Point, TurnLabel
from kinfolk.words import Modality

SAMPLES_PER_S = 10
NOTICE_S = 2.0
"""Somebody who enters an empty room should be noticed within this."""
SLACK_S = 3.0
"""How far news may come after the end of a label."""
SHORT_S = 2.0


@dataclass(frozen=True)
class VisitScore:
    """How the room's occupancy followed one span in which anybody was there."""

    spans: int
    start_delay_s: float | None = None
    end_delay_s: float | None = None
    """Beyond `leave_after_s`. None if the scene ends too soon to tell."""

    @property
    def is_right(self) -> bool:
        is_timely = (self.start_delay_s or 0) <= NOTICE_S and (self.end_delay_s or 0) <= SLACK_S
        return self.spans == 1 and is_timely


@dataclass
class Scores:
    """Sums over scenes. docs/internals/scenarios.md defines each."""

    scenes: int = 0
    labelled_s: float = 0
    member_s: float = 0
    member_right_s: float = 0
    visitor_s: float = 0
    visitor_right_s: float = 0
    occupied_s: float = 0
    occupied_right_s: float = 0
    wrong_name_s: float = 0
    falsely_occupied_s: float = 0
    visits: list[VisitScore] = field(default_factory=list)
    false_arrivals: int = 0
    false_departures: int = 0
    screen_delays_s: list[float | None] = field(default_factory=list)
    """From each labelled screen's first playing until it was found, or None if it never was."""
    false_screens: int = 0
    false_arrivals_with_screen: int = 0
    turns: int = 0
    turns_right: int = 0
    turns_wrong: int = 0
    short_turns: int = 0
    short_turns_right: int = 0
    short_utterances: int = 0
    short_utterances_right: int = 0
    stranger_turns: int = 0
    stranger_turns_named: int = 0
    stray_names: int = 0
    teachable: int = 0
    """Utterances with an unsure voice, during which the labelled speaker's face was sure."""
    teachable_learned: int = 0
    face_lessons: int = 0
    voice_lessons: int = 0
    lessons_wrong: int = 0
    lessons_unverified: int = 0

    @property
    def turns_unknown(self) -> int:
        return self.turns - self.turns_right - self.turns_wrong

    @property
    def false_arrivals_an_hour(self) -> float | None:
        return 3600 * self.false_arrivals / self.labelled_s if self.labelled_s else None


class PresenceScorer:
    """Compares the room with its labels ten times a second. None stands for anyone unknown."""

    def __init__(self, scores: Scores, labels: Labels, leave_after_s: float) -> None:
        self.listed: Collection[str | None] = ()
        self.is_occupied = False
        self.named_faces: Sequence[tuple[str, Point]] = ()
        self.named_bodies: Sequence[tuple[str, Point]] = ()
        self._scores, self._labels = scores, labels
        self._leave_after_s = leave_after_s
        self._lingers_s = leave_after_s + SLACK_S
        self._visits = labels.visits()
        self._unannounced = labels.visits()
        self._samples = 0
        self._spans_s: list[tuple[float, float]] = []
        self._screens_found_s: dict[str, tuple[Point, float]] = {}

    def pass_time(self, until_s: float) -> None:
        """Score the public attributes as they have stood until now."""
        while self._labels.present is not None and self._samples / SAMPLES_PER_S < until_s:
            self._sample(self._samples / SAMPLES_PER_S)
            self._samples += 1

    def arrive(self, name: str | None, at_s: float) -> None:
        """Each visit makes one arrival true."""
        for visit in self._unannounced:
            is_due = visit.from_s <= at_s <= visit.to_s + SLACK_S
            if is_due and self._labels.as_told(visit.who) == name:
                self._unannounced.remove(visit)
                return
        if self._labels.present is not None:
            self._scores.false_arrivals += 1
            self._scores.false_arrivals_with_screen += bool(self._screens_found_s)

    def leave(self, name: str | None, at_s: float) -> None:
        self._scores.false_departures += name in self._here(at_s, at_s)

    def occupy(self, at_s: float) -> None:
        self._spans_s.append((at_s, math.inf))

    def vacate(self, at_s: float) -> None:
        self._spans_s[-1] = self._spans_s[-1][0], at_s

    def see_screens(self, middles: Mapping[str, Point], at_s: float) -> None:
        """Take the screens that are known now, by their ids."""
        for screen, middle in middles.items():
            self._screens_found_s.setdefault(screen, (middle, at_s))

    def finish(self, end_s: float) -> None:
        self._scores.visits += [
            self._visit(x.from_s, x.to_s, end_s) for x in self._labels.occupied()
        ]
        found, places = list(self._screens_found_s.values()), []
        for label in sorted(self._labels.screens, key=lambda label: label.from_s):
            if (place := label.place_at(label.from_s)) not in places:
                places.append(place)
                delays_s = [s - label.from_s for middle, s in found if label.surrounds(middle, s)]
                self._scores.screen_delays_s.append(min(delays_s, default=None))
        for middle, at_s in found:
            is_true = any(label.surrounds(middle, at_s) for label in self._labels.screens)
            self._scores.false_screens += not is_true

    def _visit(self, from_s: float, to_s: float, end_s: float) -> VisitScore:
        spans_s = [span for span in self._spans_s if span[0] < to_s and from_s < span[1]]
        if not spans_s:
            return VisitScore(0)
        vacated_s = spans_s[-1][1]
        late_s = min(vacated_s, end_s) - to_s - self._leave_after_s
        is_told = to_s < end_s and (vacated_s <= end_s or late_s > SLACK_S)
        return VisitScore(len(spans_s), max(spans_s[0][0] - from_s, 0), late_s if is_told else None)

    def _sample(self, at_s: float) -> None:
        scores, listed, step_s = self._scores, self.listed, 1 / SAMPLES_PER_S
        here, lately = self._here(at_s, at_s), self._here(at_s - self._lingers_s, at_s)
        scores.labelled_s += step_s
        for name in here:
            if name is None:
                scores.visitor_s += step_s
                scores.visitor_right_s += step_s * (name in listed)
            else:
                scores.member_s += step_s
                scores.member_right_s += step_s * (name in listed)
        scores.occupied_s += step_s * bool(here)
        scores.occupied_right_s += step_s * bool(here and self.is_occupied)
        scores.falsely_occupied_s += step_s * (self.is_occupied and not lately)
        absent = any(name and name not in lately for name in listed)
        scores.wrong_name_s += step_s * (absent or self._is_anybody_misnamed(at_s))

    def _is_anybody_misnamed(self, at_s: float) -> bool:
        """Two members whose names are swapped are both listed, so only their places tell."""
        for name, point in *self.named_faces, *self.named_bodies:
            if (there := self._labels.seen(point, at_s)) and name not in there:
                return True
        return False

    def _here(self, from_s: float, to_s: float) -> set[str | None]:
        visits = (visit for visit in self._visits if visit.from_s <= to_s and from_s < visit.to_s)
        return {self._labels.as_told(visit.who) for visit in visits}


@dataclass(frozen=True)
class ToldTurn:
    from_s: float
    to_s: float
    speech_s: float
    name: str | None
    command: bool = False


def score_turns(scores: Scores, labels: Labels, told: Sequence[ToldTurn]) -> None:
    """Each labelled turn counts once, so speech that was never detected counts as unknown."""
    if labels.speech is None:
        return
    parts: dict[TurnLabel, list[ToldTurn]] = {label: [] for label in labels.speech}
    for turn in told:
        label = _label_of(turn, labels.speech)
        if label is None:
            scores.stray_names += turn.name is not None
        # The room's microphone hears a command too, but only the satellite's answer counts.
        elif label.command == turn.command:
            parts[label].append(turn)
    for label, turns in parts.items():
        names = {turn.name for turn in turns if turn.name}
        if label.who not in labels.members:
            scores.stranger_turns += 1
            scores.stranger_turns_named += bool(names)
            continue
        scores.turns += 1
        scores.turns_right += names == {label.who}
        scores.turns_wrong += bool(names - {label.who})
        short = [turn for turn in turns if turn.speech_s < SHORT_S]
        scores.short_utterances += len(short)
        scores.short_utterances_right += sum(turn.name == label.who for turn in short)
        if min(label.to_s - label.from_s, sum(turn.speech_s for turn in turns)) < SHORT_S:
            scores.short_turns += 1
            scores.short_turns_right += names == {label.who}


def score_lesson(scores: Scores, modality: Modality, name: str, truth: set[str] | None) -> None:
    """`truth` is everyone whom the labels allow the sample to be of."""
    scores.face_lessons += modality is Modality.FACE
    scores.voice_lessons += modality is Modality.VOICE
    if truth is not None and name not in truth:
        scores.lessons_wrong += 1
    elif truth != {name}:
        scores.lessons_unverified += 1


def _label_of(turn: ToldTurn, labels: Sequence[TurnLabel]) -> TurnLabel | None:
    """Where people speak at once, the one who was named has it, if the two spans mostly agree."""

    def fit(label: TurnLabel) -> tuple[bool, bool, float]:
        overlap_s = label.overlap_s(turn.from_s, turn.to_s)
        shorter_s = min(turn.to_s - turn.from_s, label.to_s - label.from_s)
        is_theirs = label.who == turn.name and overlap_s >= shorter_s / 2
        return is_theirs, label.command == turn.command, overlap_s

    touched = (x for x in labels if fit(x)[2] > 0 and (x.command or not turn.command))
    return max(touched, key=fit, default=None)
