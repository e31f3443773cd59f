"""The targets of presence, through the scenario runner. They take minutes."""

from pathlib import Path

import pytest

SCENARIOS = Path(__file__).parents[2] / "scenarios"
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def play(kinfolk, data, name):
    [result] = kinfolk.json("lab", "scenarios", data, SCENARIOS / f"{name}.toml", "--no-cache")
    return {scene["name"]: scene for scene in result["scenes"]}


def test_real_rooms_are_occupied_and_nobody_gets_a_wrong_name(kinfolk, data):
    for scene in (
        *play(kinfolk, data, "occupancy").values(),
        *play(kinfolk, data, "homes").values(),
    ):
        assert scene["occupied_right_s"] >= 0.9 * scene["occupied_s"] > 0
        assert scene["wrong_name_s"] == scene["falsely_occupied_s"] == scene["false_arrivals"] == 0


def test_names_stay_with_bodies_and_never_pass_to_another(kinfolk, data):
    for name, scene in play(kinfolk, data, "bodies").items():
        assert scene["wrong_name_s"] == scene["falsely_occupied_s"] == 0, name
        assert scene["false_departures"] == 0 or "in like clothes" in name, name


def test_somebody_who_keeps_coming_back_to_one_place_is_no_screen(kinfolk, data):
    words = "lab", "scenarios", data, SCENARIOS / "commands.toml", "--only", "seen talking"
    [result] = kinfolk.json(*words, "--no-cache")
    assert [scene["false_screens"] for scene in result["scenes"]] == [0]
