"""The command that enrolls a person."""

import os
import textwrap
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note, track
from kinfolk.cli.options import Camera, Json, Microphone, ModelsFolder, RoomName
from kinfolk.cli.output import count, emit, say
from kinfolk.files import find_files
from kinfolk.names import clean_name

app = typer.Typer()

_TAKEN = {"camera": "five small pictures of your face", "microphone": "about 25 s of your voice"}
_FACE_TOO = "To add a face with the room's camera, enroll again with --no-satellite."


@app.command()
def enroll(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH...]", help="Photos, recordings, videos, or folders of them."),
    ] = None,
    room: RoomName = "",
    camera: Camera = None,
    microphone: Microphone = None,
    twin: Annotated[
        bool, typer.Option("--twin", help="Enroll somebody who is taken for another member.")
    ] = False,
    no_satellite: Annotated[
        bool,
        typer.Option("--no-satellite", help="Use the room's own sensors, not its voice satellite."),
    ] = False,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Teach Kinfolk a person, in a guided sitting or from files. Again: adds to the person.

    Example: kinfolk enroll Ada

    Example: kinfolk enroll Ada photos/ada hello.m4a
    """
    if Path(name).suffix and os.path.isfile(name):  # noqa: PTH113 - a name need not be a valid path
        raise typer.BadParameter(f"{name!r} is a file. The person's name comes first.")
    if not paths:
        guided(
            name, room, camera, microphone, models, twin=twin, json=json, satellite=not no_satellite
        )
        return
    if room or camera is not None or microphone is not None:
        raise typer.BadParameter("Give either files or sensors, not both.")
    name = clean_name(name)
    files = find_files(paths)
    reading = track(files, "Reading files") if len(files) > 1 else files
    enrolled = Client(models).call("enrolling.enroll", reading, name=name, twin=twin)
    _report(enrolled, json)
    raise typer.Exit(bool(enrolled["problems"]))


def guided(
    name: str,
    room: str = "",
    camera: str | None = None,
    microphone: str | None = None,
    models: Path | None = None,
    *,
    twin: bool = False,
    json: bool = False,
    satellite: bool = True,
) -> None:
    """Hold a sitting in this terminal. Raises a KinfolkError if it added nothing."""
    from kinfolk.cli.sitting_view import sitting_view

    name = clean_name(name)
    client = Client(models)
    sensors = {"camera": _anchored(camera), "microphone": _anchored(microphone)}
    satellite = satellite and microphone is None and camera in (None, "none")
    satellite = satellite and client.call("satellites.enrolls", room=room)
    if satellite:
        note(_consent(name, ["microphone"]))
        items = client.stream("satellites.enroll", name=name, room=room, twin=twin)
    else:
        if used := client.call(
            "presence.sensors_of", room=room, camera=camera, microphone=microphone
        ):
            note(_consent(name, used))
        items = client.stream("enrolling.guide", name=name, room=room, twin=twin, **sensors)
    try:
        with closing(items), sitting_view() as view:
            for item in items:
                if "step" not in item:
                    enrolled = item
                    continue
                view.show(item)
                if view.wants_to_stop():
                    client.call("enrolling.stop", room=room)
    except KeyboardInterrupt:
        note("Stopped. Nothing was stored.")
        raise
    if satellite and "camera" in client.call("presence.sensors_of", room=room):
        enrolled["notes"].append(_FACE_TOO)
    _report(enrolled, json)


def _consent(name: str, sensors: list[str]) -> str:
    taken = " and ".join(_TAKEN[sensor] for sensor in sensors)
    stored = textwrap.fill(f"Kinfolk will store {taken}, on this machine only.", 78)
    used = " and ".join(f"the {sensor}" for sensor in sensors)
    on = (
        f"While it runs, {used} stay{'s' * (len(sensors) == 1)} on, and it may add to your samples."
    )
    control = "`kinfolk pause` closes the sensors, and `kinfolk forget` erases you."
    return f"Enrolling {name}.\n{stored}\n{textwrap.fill(on, 78)}\n{control}\n"


def _anchored(source: str | None) -> str | None:
    """The daemon has a working folder of its own."""
    return str(Path(source).absolute()) if source and Path(source).is_file() else source


def _report(enrolled: Mapping[str, Any], json: bool) -> None:
    name = enrolled["person"]
    for problem in enrolled["problems"]:
        note(problem["error"])
        if json:
            emit(problem)
    for remark in enrolled["notes"]:
        note(remark)
    if json:
        emit({key: value for key, value in enrolled.items() if key != "problems"})
        return
    added = [count(enrolled["faces"], "face")] if enrolled["faces"] else []
    added += [f"{enrolled['speech_s']:.0f} s of speech"] if enrolled["voices"] else []
    say(f"Enrolled {name}: added {' and '.join(added)}." if added else "Nothing was added.")
    if recognised := [m for m, result in enrolled["recognised"].items() if result]:
        say(f"Hello, {name}! Recognised by {' and by '.join(recognised)}.")
    for modality, result in enrolled["recognised"].items():
        if result is None:
            say(f"The {modality} could not be tested: nothing new came.")
        elif not result:
            say(f"The {modality} was not recognised in the test. Another sitting will help.")
    if enrolled["hint"]:
        say(enrolled["hint"])
