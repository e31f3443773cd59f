"""The commands that ask "Who is this?", and answer it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note
from kinfolk.app.remote import Remote
from kinfolk.cli.options import Json, ModelsFolder
from kinfolk.cli.output import count, emit, listing, say, when
from kinfolk.home import Home

app = typer.Typer()

Id = Annotated[str, typer.Argument(help="From `kinfolk review`.")]
Only = Annotated[
    list[int] | None,
    typer.Option(metavar="NUMBER", help="Take only this face or clip. May be repeated."),
]
_KINDS = {"visitor": "unknown face", "voice": "unknown voice", "command": "voice command"}


@app.command()
def review(
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write each as ID-NUMBER.jpg or .wav, to look at."),
    ] = None,
    json: Json = False,
) -> None:
    """Who is this? List unknown people, unsure voice commands and members to confirm.

    Example: kinfolk review --export faces
    """
    client = Client()
    waiting = client.call("review.waiting")
    headings = ("Id", "Who", "Visits", "Last seen", "Rooms", "Faces", "Voices", "Until")
    listing(waiting, json, headings, _row, lambda: _say_nobody(client))
    if waiting and not json:
        note("Answer with `kinfolk name ID NAME` or `kinfolk dismiss ID`. `kinfolk ui` shows them.")
    if export is not None and waiting:
        export.mkdir(mode=0o700, parents=True, exist_ok=True)
        shown = [(question["id"], s) for question in waiting for s in question["snippets"]]
        for id, snippet in shown:
            number, suffix = snippet["number"], "jpg" if snippet["modality"] == "face" else "wav"
            path = export / f"{id}-{number}.{suffix}"
            path.touch(mode=0o600)
            path.write_bytes(client.call("review.media", id=id, number=number))
        note(f"Wrote {count(len(shown), 'file')} to {export}. Delete them when you are done.")


@app.command()
def name(
    id: Id,
    name: Annotated[str, typer.Argument(help="A new person, or one who is enrolled.")],
    only: Only = None,
    twin: Annotated[
        bool, typer.Option("--twin", help="This is somebody else, however like a member.")
    ] = False,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Say who someone in `kinfolk review` is, which enrolls or confirms them.

    Example: kinfolk name 3fa2c1 Grace
    """
    named = Client(models).call("review.name", id=id, name=name, only=only or None, twin=twin)
    if json:
        emit(named)
        return
    samples = f"{count(named['faces'], 'face')} and {count(named['voices'], 'voice clip')}"
    say(f"{'Enrolled' if named['new'] else 'Confirmed'} {named['person']}, with {samples}.")
    for remark in named["notes"]:
        note(remark)


@app.command()
def dismiss(id: Id, json: Json = False) -> None:
    """Delete the faces and clips of someone in `kinfolk review`, and stop asking.

    Example: kinfolk dismiss 3fa2c1
    """
    Client().call("review.dismiss", id=id)
    emit({"id": id}) if json else say(f"Dismissed {id}.")


@app.command()
def keep(id: Id, only: Only = None, json: Json = False) -> None:
    """Store someone in `kinfolk review` on disk, until they are named or dismissed.

    Example: kinfolk keep 3fa2c1
    """
    kept = Client().call("review.keep", id=id, only=only or None)
    emit(kept) if json else say(f"Kept {id} on disk. `kinfolk dismiss {id}` deletes it.")
    if only:
        note("The other faces and clips are deleted, and these are numbered afresh from 1.")


def mention_unconfirmed() -> None:
    """Only the running daemon can know of any."""
    if remote := Remote.dial(Home.find()):
        for person in remote.call("review.unconfirmed", {}):
            note(f"{person} has not been surely recognised lately. Confirm them: kinfolk review")


def _say_nobody(client: Client) -> None:
    if client.call("presence.status")["running"]:
        say("Nobody is waiting for a name.")
    else:
        say("Nobody was kept. The others are known only while the daemon is running.")


def _row(question: Mapping[str, Any]) -> tuple[object, ...]:
    faces = sum(snippet["modality"] == "face" for snippet in question["snippets"])
    return (
        question["id"],
        _KINDS.get(question["kind"]) or f"still {question['person']}?",
        question["visits"],
        when(question["last_seen"]),
        ", ".join(question["rooms"]),
        faces,
        len(question["snippets"]) - faces,
        "kept" if question["expires"] is None else when(question["expires"])[:10],
    )
