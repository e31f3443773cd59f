"""The results of scenarios, as fields for JSON and as tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from kinfolk.lab.scenarios.scoring import Scores
from kinfolk.lab.tables import Table, share


@dataclass(frozen=True)
class ScenarioResult:
    scenario: str
    labelled_by: str
    members: Sequence[str]
    with_face: Sequence[str]
    with_voice: Sequence[str]
    enrollment_problems: Sequence[str]
    scores: dict[tuple[str, str], Scores]
    """By the scenes' name and footage."""

    def fields(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if key != "scores"}
        scenes = [
            {"name": name, "footage": footage}
            | _rounded(asdict(scores))
            | {"turns_unknown": scores.turns_unknown}
            | {"false_arrivals_an_hour": (n := scores.false_arrivals_an_hour) and round(n, 1)}
            for (name, footage), scores in self.scores.items()
        ]
        return fields | {"scenes": scenes}


def tables(results: Sequence[ScenarioResult]) -> Iterator[Table]:
    """A scene has a row only in the tables for which it has labels."""
    headings = "Scenario", "Labelled by", "Members", "With a face", "With a voice"
    enrolled = [
        (r.scenario, r.labelled_by, len(r.members), len(r.with_face), len(r.with_voice))
        for r in results
    ]
    yield Table("scenarios-enrollment", headings, enrolled, "Enrollment")
    for title, cells in (
        ("Occupancy", _occupancy),
        ("Presence", _presence),
        ("Screens", _screens),
        ("Speakers", _speakers),
        ("Lessons", _lessons),
    ):
        rows = [
            {"Scene": f"{result.scenario}: {name}", "Footage": footage} | row
            for result in results
            for (name, footage), scores in result.scores.items()
            if (row := cells(scores))
        ]
        if rows:
            values = [list(row.values()) for row in rows]
            yield Table(f"scenarios-{title.lower()}", list(rows[0]), values, title)


def _occupancy(scores: Scores) -> dict[str, object] | None:
    if not scores.labelled_s:
        return None
    visits = scores.visits
    return {
        "Occupied": _time(scores.occupied_right_s, scores.occupied_s),
        "Falsely": f"{scores.falsely_occupied_s:.1f} s",
        "Visits right": f"{sum(visit.is_right for visit in visits)} of {len(visits)}",
        "Spans": sum(visit.spans for visit in visits),
        "Start": _longest(visit.start_delay_s for visit in visits),
        "End": _longest(visit.end_delay_s for visit in visits),
    }


def _presence(scores: Scores) -> dict[str, object] | None:
    if not scores.labelled_s:
        return None
    return {
        "Members right": _time(scores.member_right_s, scores.member_s),
        "Visitors right": _time(scores.visitor_right_s, scores.visitor_s),
        "Wrong name": _time(scores.wrong_name_s, scores.labelled_s),
        "False arrivals": scores.false_arrivals,
        "False departures": scores.false_departures,
    }


def _screens(scores: Scores) -> dict[str, object] | None:
    if not ((delays_s := scores.screen_delays_s) or scores.false_screens):
        return None
    return {
        "Found": f"{len(delays_s) - delays_s.count(None)} of {len(delays_s)}",
        "After": _longest(delays_s),
        "False screens": scores.false_screens,
        "False arrivals since": scores.false_arrivals_with_screen,
    }


def _speakers(scores: Scores) -> dict[str, object] | None:
    if not (scores.turns or scores.stranger_turns or scores.stray_names):
        return None
    return {
        "Right": share(scores.turns_right, scores.turns),
        "Wrong": scores.turns_wrong,
        "Unknown": scores.turns_unknown,
        "Right under 2 s": share(scores.short_turns_right, scores.short_turns),
        "Utterances under 2 s": share(scores.short_utterances_right, scores.short_utterances),
        "Strangers named": share(scores.stranger_turns_named, scores.stranger_turns),
        "Stray names": scores.stray_names,
    }


def _lessons(scores: Scores) -> dict[str, object] | None:
    if not (_speakers(scores) or scores.face_lessons or scores.voice_lessons):
        return None
    return {
        "Faces": scores.face_lessons,
        "Voices": scores.voice_lessons,
        "Unsure voices learned": share(scores.teachable_learned, scores.teachable),
        "Of the wrong person": scores.lessons_wrong,
        "Unverified": scores.lessons_unverified,
    }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return list(map(_rounded, value)) if isinstance(value, list) else value and round(value, 1)


def _longest(delays_s: Iterable[float | None]) -> str:
    known_s = [delay_s for delay_s in delays_s if delay_s is not None]
    return f"{max(known_s):.1f} s" if known_s else "-"


def _time(part_s: float, whole_s: float) -> str:
    return f"{part_s / whole_s:.1%} of {whole_s:.0f} s" if whole_s else "-"
