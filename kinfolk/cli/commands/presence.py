"""The commands that ask who is here, and that close and reopen the sensors."""

import re
import shutil
import subprocess
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Annotated, Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.following import follow_daemon
from kinfolk.app.notices import note
from kinfolk.app.remote import Remote
from kinfolk.cli.options import Json, RoomName
from kinfolk.cli.output import emit, happening, listing, person, say, when
from kinfolk.daemon.pause_lock import holding_pause
from kinfolk.home import SYSTEM_PAUSE_LOCK, Home, uses_system_service
from kinfolk.names import name_key

app = typer.Typer()

_UNSEEN = {
    "body": "Somebody is here, whose face has not been recognised.",
    "sensor": "Somebody is here, by the occupancy sensor.",
}
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_DURATION = (
    r"(\d+(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) *"
)


@app.command()
def who(
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as things change.")] = False,
    occupancy: Annotated[
        bool, typer.Option("--occupancy", help="Also say whether each room is occupied.")
    ] = False,
    room: RoomName = "",
    json: Json = False,
) -> None:
    """Say who is here, and who is speaking.

    Example: kinfolk who --follow --json
    """
    if follow:
        for event in follow_daemon(Home.find(), room, occupancy):
            emit(event) if json else say(f"{time.strftime('%H:%M:%S')}  {happening(event)}")
        return
    present = Remote.require(Home.find()).call("presence.who", {"room": room})
    headings = ("Person", "Room", "Confidence", "By", "Last noticed", "")
    status = {} if json else Client().call("presence.status")
    listing(present, json, headings, _row, lambda: _say_nobody(room, status))
    for state in Client().call("presence.occupied", room=room) if occupancy else ():
        row = {"event": "occupied" if state["held_by"] else "vacated"} | state
        emit(row) if json else say(happening(row))
    if not json:
        if present and not occupancy:
            _say_unseen(room, {entry["room"] for entry in present}, status)
        for trouble in status["troubles"]:
            note(trouble["text"])


@app.command()
def pause(
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND]", help="Pause only while this command runs."),
    ] = None,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Such as 90s, 30m, 1h30m or 2d.")
    ] = None,
    json: Json = False,
) -> None:
    """Close the camera and the microphone, even across a restart.

    Example: kinfolk pause --for 1h
    """
    if command and duration:
        raise typer.BadParameter("give either --for or a command")
    if command and not shutil.which(command[0]):
        raise typer.BadParameter(f"{command[0]!r} is no command. To pause for a time, use --for.")
    if command:
        raise typer.Exit(_lend(command))
    status = Client().pause(0 if duration is None else _seconds(duration))
    emit(status) if json else say(_paused(status))


@app.command()
def resume(json: Json = False) -> None:
    """End a pause.

    Example: kinfolk resume
    """
    status = Client().call("presence.resume")
    if json:
        emit(status)
    else:
        say("Paused until the command given to `pause` ends." if status["paused"] else "Resumed.")


def _row(entry: Mapping[str, Any]) -> tuple[str, ...]:
    return (
        person(entry["person"]) + (f" × {entry['count']}" if entry["count"] > 1 else ""),
        entry["room"],
        f"{entry['confidence']:.0%}" if entry["person"] is not None else "",
        entry["held_by"] if entry["held_by"] in _UNSEEN else " and ".join(entry["modalities"]),
        f"{max(0, time.time() - entry['last_seen']):.0f} s ago",
        "speaking" if entry["speaking"] else "",
    )


def _say_nobody(room: str, status: Mapping[str, Any]) -> None:
    if status["paused"]:
        say(_paused(status))
        return
    states = _occupancy(room, status)
    told = {s["room"]: _unseen(s) or _nobody_in(s["room"], status) for s in states}
    if len(alike := set(told.values())) == 1 and not (len(told) > 1 and _unseen(states[0])):
        say(alike.pop())
        return
    for name, words in told.items():
        say(f"{name}: {words}")


def _say_unseen(room: str, listed: set[str], status: Mapping[str, Any]) -> None:
    for state in _occupancy(room, status):
        if state["room"] not in listed and (words := _unseen(state)):
            say(f"{state['room']}: {words}")


def _occupancy(room: str, status: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [s for s in status["occupancy"] if not room or name_key(s["room"]) == name_key(room)]


def _unseen(state: Mapping[str, Any]) -> str | None:
    """Words for a room that is occupied although nobody is listed in it."""
    return _UNSEEN.get(state["held_by"], "Somebody is here.") if state["held_by"] else None


def _nobody_in(room: str, status: Mapping[str, Any]) -> str:
    """Only a room that is both watched and listened to can be called empty."""
    own = (sensor for sensor in status["sensors"] if sensor["room"] == room)
    works = {sensor["sensor"] for sensor in own if sensor["state"] in ("working", "behind")}
    if "camera" in works:
        return "Nobody is here." if "microphone" in works else "Nobody is in view."
    if any(s["room"] == room and s["reading"] is False for s in status["occupancy_sensors"]):
        return "Nobody is here, by the occupancy sensor."
    if works:
        return "Nobody has been heard lately. Kinfolk cannot see here."
    deaf = {p["room"] for p in status["problems"] if p["component"] != "occupancy"}
    if room in status["satellites"] and room not in deaf:
        return "People are noticed here only when they speak to the voice satellite."
    return "Kinfolk cannot tell who is here."


def _paused(status: Mapping[str, Any]) -> str:
    until = when(status["paused_until"]) if status["paused_until"] else "`kinfolk resume`"
    # A daemon that was started before an upgrade still pauses, but gives neither of these.
    if status.get("sitting"):
        return "Paused, but an enrollment that is under way has its room's sensors open."
    if status.get("paused_for_command"):
        return "Paused while the command given to `pause` runs: the sensors are closed."
    return f"Paused until {until}: the camera and the microphone are closed."


def _seconds(duration: str) -> float:
    if re.fullmatch(f"(?:{_DURATION})+", text := duration.strip().lower()):
        total = sum(float(n) * _UNITS_S[unit[0]] for n, unit in re.findall(_DURATION, text))
        if total > 0:
            return total
    raise typer.BadParameter("give a time with its unit, such as 30m or 1h", param_hint="--for")


def _lend(command: list[str]) -> int:
    """The lock holds any daemon that starts meanwhile. One that runs says when it has let go."""
    home = Home.find()
    lock = SYSTEM_PAUSE_LOCK if uses_system_service() else home.pause_lock
    with ExitStack() as loan:
        try:
            loan.enter_context(holding_pause(lock))
        except OSError as error:
            note(f"The pause will not survive a restart of Kinfolk. {lock}: {error.strerror}.")
        if remote := Remote.dial(home):
            next(loan.enter_context(closing(remote.stream("presence.lend", {}))))
        status = subprocess.call(command)
    return status if status >= 0 else 128 - status
