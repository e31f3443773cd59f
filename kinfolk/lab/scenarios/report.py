"""The results of scenarios, as fields for JSON and as tables."""

from collections.abc import Iterator, Sequence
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
            | {key: round(value, 1) for key, value in asdict(scores).items()}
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
    for title, cells in ("Presence", _presence), ("Speakers", _speakers), ("Lessons", _lessons):
        rows = [
            {"Scene": f"{result.scenario}: {name}", "Footage": footage} | row
            for result in results
            for (name, footage), scores in result.scores.items()
            if (row := cells(scores))
        ]
        if rows:
            values = [list(row.values()) for row in rows]
            yield Table(f"scenarios-{title.lower()}", list(rows[0]), values, title)


def _presence(scores: Scores) -> dict[str, object] | None:
    if (an_hour := scores.false_arrivals_an_hour) is None:
        return None
    return {
        "Members right": _time(scores.member_right_s, scores.member_s),
        "Visitors right": _time(scores.visitor_right_s, scores.visitor_s),
        "Occupied": _time(scores.occupied_right_s, scores.occupied_s),
        "Entries noticed": f"{scores.entries_noticed} of {scores.entries}",
        "Wrong name": _time(scores.wrong_name_s, scores.labelled_s),
        "Falsely occupied": f"{scores.falsely_occupied_s:.1f} s",
        "False arrivals": f"{scores.false_arrivals} ({an_hour:.0f} an hour)",
        "False departures": scores.false_departures,
    }


def _speakers(scores: Scores) -> dict[str, object] | None:
    if not (scores.turns or scores.stranger_turns or scores.stray_names):
        return None
    return {
        "Right": share(scores.turns_right, scores.turns),
        "Wrong": scores.turns_wrong,
        "Unknown": scores.turns_unknown,
        "Right under 2 s": share(scores.short_turns_right, scores.short_turns),
        "Strangers named": share(scores.stranger_turns_named, scores.stranger_turns),
        "Stray names": scores.stray_names,
    }


def _lessons(scores: Scores) -> dict[str, object] | None:
    if not (_speakers(scores) or scores.face_lessons or scores.voice_lessons):
        return None
    return {
        "Faces": scores.face_lessons,
        "Voices": scores.voice_lessons,
        "Of the wrong person": scores.lessons_wrong,
        "Unverified": scores.lessons_unverified,
    }


def _time(part_s: float, whole_s: float) -> str:
    return f"{part_s / whole_s:.1%} of {whole_s:.0f} s" if whole_s else "-"
