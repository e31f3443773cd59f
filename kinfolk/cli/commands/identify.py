"""The command that names the people in files."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.cli.options import Json, ModelsFolder, Paths
from kinfolk.cli.output import emit, person, say
from kinfolk.errors import BadInputError
from kinfolk.files import find_files

app = typer.Typer()


@app.command()
def identify(paths: Paths, json: Json = False, models: ModelsFolder = None) -> None:
    """Name the faces and voices in files. Learns nothing.

    Example: kinfolk identify party.jpg voicemail.m4a
    """
    from kinfolk.offline.identify import identify_file

    files = find_files(paths)
    snapshot = Client(models).snapshot()
    failed = False
    for file in files:
        try:
            found = asdict(identify_file(file, snapshot))
        except BadInputError as error:
            found = {"file": file.name, "error": str(error)}
        if problem := found.pop("error"):
            failed = True
            note(problem)
        if json:
            emit(found | ({"error": problem} if problem else {}))
        elif "person" in found:
            _say(found)
    raise typer.Exit(failed)


def _say(found: Mapping[str, Any]) -> None:
    if not (found["faces"] or found["voices"]):
        say(f"{found['file']}: no face and no speech")
        return
    say(f"{found['file']}: {_named(found)}")
    if len(found["faces"]) + len(found["voices"]) > 1:
        for face in found["faces"]:
            say(f"  face at {face['box'][0]}, {face['box'][1]}: {_named(face)}")
        for voice in found["voices"]:
            say(f"  voice from {voice['start']:.1f} to {voice['end']:.1f} s: {_named(voice)}")


def _named(found: Mapping[str, Any]) -> str:
    sureness = "" if found["person"] is None else f" ({found['confidence']:.0%})"
    return person(found["person"]) + sureness
