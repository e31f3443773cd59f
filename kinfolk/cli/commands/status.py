"""The command that says how well each room works, and what would help."""

from collections.abc import Iterator, Mapping
from typing import Any

import typer

from kinfolk.app.client import Client
from kinfolk.cli.options import Json
from kinfolk.cli.output import count, emit, say

app = typer.Typer()


@app.command()
def status(json: Json = False) -> None:
    """Say how well each room works, and what would help. Exits with 1 if anything is failing.

    Example: kinfolk status
    """
    report = Client().call("status.report", probe=True)
    emit(report) if json else say("\n".join(_lines(report)))
    raise typer.Exit(report["failing"])


def _lines(report: Mapping[str, Any]) -> Iterator[str]:
    for room in report["rooms"]:
        yield f"{room['room']}: {room['health']}"
        yield from (f"  {label:<12}{words}" for label, words in _facts(room))
    for peer in ("broker", "recogniser"):
        if state := report[peer]:
            detail = f". {state['detail']}" if state["health"] == "working" else ""
            yield f"The {peer}: {state['health']}{detail}"
    for title, failing in ("Failing:", True), ("What would help:", False):
        if advice := [each for each in report["advice"] if each["failing"] is failing]:
            yield f"\n{title}"
            yield from (f"  {each['text']} {each['cure']}".rstrip() for each in advice)
    if report["paused"]:
        yield "\nPaused. `kinfolk resume` ends that."
    elif not report["advice"]:
        yield "\nNothing is wrong."


def _facts(room: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    states = {sensor["sensor"]: sensor["state"] for sensor in room["sensors"]}
    if "camera" in states:
        yield "camera", ", ".join([states["camera"], *_picture(room["camera"])])
        faces, people = room["faces"], room["people"]
        yield "faces", f"{faces['width_px']} px wide" if faces["views"] else "none seen yet"
        if people["views"]:
            yield "people", f"{people['named']:.0%} named in {count(people['views'], 'view')}"
        for face in room["uncounted"]:
            size = f"{face['width_px']} px wide, " if face["width_px"] else ""
            yield "not counted", f"{size}{face['reason']}"
    if "microphone" in states:
        silent = f", silent for {room['silent_s']:.0f} s" if room["silent_s"] >= 5 else ""
        yield "microphone", states["microphone"] + silent
        yield "speech", _named(room["speech"], "utterance")
    if room["satellite"] and room["health"] != "stopped":
        yield "commands", _named(room["commands"], "command")


def _picture(camera: Mapping[str, Any]) -> Iterator[str]:
    if camera["width_px"]:
        yield f"{camera['width_px']}×{camera['height_px']}"
    if camera["dark"]:
        yield "dark"
    if camera["frames_per_s"] is not None:
        rest = " (more when they are needed)" if camera["resting"] else ""
        yield frame_rate(camera["frames_per_s"]) + rest


def frame_rate(frames_per_s: float) -> str:
    rate = round(frames_per_s) or frames_per_s
    return f"{rate:g} {'frame' if rate == 1 else 'frames'} a second"


def _named(speech: Mapping[str, Any], noun: str) -> str:
    if not speech["heard"]:
        return "none heard yet"
    return f"{speech['named']:.0%} named of {count(speech['heard'], noun)}"
