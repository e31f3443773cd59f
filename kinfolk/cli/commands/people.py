"""The commands that list and change the household."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import harmless, note
from kinfolk.cli.commands.review import mention_unconfirmed
from kinfolk.cli.options import Json
from kinfolk.cli.output import count, emit, listing, say, when
from kinfolk.errors import RefusedError

app = typer.Typer()

_ALSO_CLEARED = (
    "This also clears their history, kept visitors and other members' rejections that look like "
    "them, their name in other samples' file names, and everyone in `kinfolk review` who was not "
    "kept. It does not reach backups."
)


@app.command()
def people(json: Json = False) -> None:
    """List who is enrolled.

    Example: kinfolk people
    """
    listing(
        Client().call("people.everyone"),
        json,
        ("Person", "Faces", "Voices", "Speech", "Learned"),
        lambda p: (p["person"], p["faces"], p["voices"], f"{p['speech_s']:.0f} s", p["learned"]),
        lambda: say("Nobody is enrolled. Start with: kinfolk enroll NAME"),
    )
    mention_unconfirmed()


@app.command()
def rename(old: str, new: str, json: Json = False) -> None:
    """Change a person's name.

    Example: kinfolk rename Ada "Ada Lovelace"
    """
    person = Client().call("people.rename", old=old, new=new)
    emit(person) if json else say(f"{old} is now {person['person']}.")


@app.command()
def forget(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    json: Json = False,
) -> None:
    """Delete a person with all their samples and history. This cannot be undone.

    Example: kinfolk forget Ada
    """
    client = Client()
    person = client.call("people.one", name=name)
    name, held = person["person"], count(person["faces"] + person["voices"], "sample")
    if not yes:
        if not sys.stdin.isatty():
            raise RefusedError(f"Forgetting {name} cannot be undone. Add --yes to go ahead.")
        note(_ALSO_CLEARED)
        typer.confirm(harmless(f"Forget {name} and their {held} for good?"), abort=True, err=True)
    forgotten = client.call("people.forget", name=name)
    if forgotten["kept_visitors"]:
        kept = count(forgotten["kept_visitors"], "kept visitor")
        note(f"Also deleted {kept} who may have been {name}.")
    if forgotten["rejections"]:
        rejections = count(forgotten["rejections"], "rejection")
        note(f"Also deleted {rejections} of {name} as another member. That mistake may return.")
    if forgotten["broker_waits"]:
        note("The MQTT broker keeps the name until Kinfolk next runs.")
    emit(person) if json else say(f"Forgot {name} and their {held}.")


@app.command()
def samples(
    name: Annotated[str | None, typer.Argument()] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write each as ID.png or ID.wav, to look at."),
    ] = None,
    json: Json = False,
) -> None:
    """List the faces and voices that are stored, and where each came from.

    Example: kinfolk samples Ada
    """
    client = Client()
    stored = client.call("people.samples", name=name)
    columns = ("id", "person", "modality", "origin")
    listing(
        stored,
        json,
        ("Id", "Person", "Modality", "Origin", "Taught by", "Added", "Source"),
        lambda s: (*map(s.get, columns), s["taught_by"] or "", when(s["added_at"]), s["source"]),
        lambda: say("There are no samples."),
    )
    if export is not None:
        export.mkdir(mode=0o700, parents=True, exist_ok=True)
        for sample in stored:
            path = export / f"{sample['id']}.{'png' if sample['modality'] == 'face' else 'wav'}"
            path.touch(mode=0o600, exist_ok=False)
            path.write_bytes(client.call("people.media", id=sample["id"]))
        note(f"Wrote {count(len(stored), 'file')} to {export}. `forget` does not reach them.")
