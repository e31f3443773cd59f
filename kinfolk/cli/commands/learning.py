"""The commands that feed learning, show it, and take it back."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

import typer

from kinfolk.app.client import Client
from kinfolk.app.notices import note, track
from kinfolk.cli.commands.review import mention_unconfirmed
from kinfolk.cli.options import Json, ModelsFolder, Paths, RoomName
from kinfolk.cli.output import count, emit, happening, listing, say, when
from kinfolk.files import find_files

app = typer.Typer()

_DEBUG_WORDS = {"named": "named", "passed_over": "passed over", "no_lesson": "no lesson from"}


@app.command()
def replay(
    context: typer.Context,
    paths: Paths,
    room: RoomName = "",
    events: Annotated[
        bool,
        typer.Option(
            "--events",
            help="Also print what the daemon would have told. Add --debug for the reasons.",
        ),
    ] = False,
    no_learning: Annotated[bool, typer.Option("--no-learning", help="Store nothing.")] = False,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Learn from recordings, as if a room's sensors had seen and heard them.

    Example: kinfolk replay kitchen.mp4 --events --no-learning
    """
    files, debug = track(find_files(paths), "Replaying"), context.obj.debug
    result = Client(models).call(
        "learning.replay", files, room=room, learning=not no_learning, events=events, reasons=debug
    )
    untaught: Counter[str] = Counter()
    for played in result["files"]:
        untaught.update(played["untaught"])
        for row in played.pop("events"):
            emit(row | {"file": played["file"]}) if json else say(_replayed(row))
        if json:
            emit({key: value for key, value in played.items() if value is not None})
        elif played["seen"] or played["utterances"] or not played["error"]:
            seen, heard = (", ".join(played[key]) or "no member" for key in ("seen", "heard"))
            say(f"{played['file']}: saw {seen}; heard {heard}")
        if played["error"]:
            note(played["error"])
    for learned in result["learned"]:
        text = (
            "Learned {modality} sample {id} of {person} from {source}, taught by the {taught_by}."
        )
        emit({"event": "learned"} | learned) if json else say(text.format(**learned))
    if not json:
        if no_learning:
            say("Nothing was stored.")
        elif not result["learned"]:
            say("Nothing new was learned." if result["learning"] else "Learning is switched off.")
        _say_untaught(untaught, "Encounters that taught nothing:")
    raise typer.Exit(any(played["error"] for played in result["files"]))


@app.command()
def history(
    name: Annotated[str | None, typer.Argument()] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many changes to show.")] = 50,
    json: Json = False,
) -> None:
    """Say what was learned and why, and why other encounters taught nothing.

    Example: kinfolk history Ada
    """
    told = Client().call("learning.history", name=name, limit=limit)
    if json:
        for change in reversed(told["changes"]):
            emit(change)
        for reason, number in told["untaught"].items():
            emit({"action": "untaught", "reason": reason, "count": number})
        return
    if told["older"]:
        say(f"({count(told['older'], 'older change')}: raise --limit to see them)")
    for change in reversed(told["changes"]):
        _say_change(change, " (undone)" * change["undone"])
    if not told["changes"]:
        say("Nothing has happened yet.")
    heading = f"\nEncounters that taught nothing in the last {told['untaught_days']} days:"
    _say_untaught(told["untaught"], heading)
    mention_unconfirmed()


@app.command()
def undo(
    to: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Take back all since a date or time, within 30 days."),
    ] = None,
    json: Json = False,
) -> None:
    """Take back the latest lesson or correction. What was enrolled stays.

    Example: kinfolk undo --to 2027-01-15
    """
    try:
        since = None if to is None else datetime.fromisoformat(to).timestamp()
    except (ValueError, OverflowError):
        forms = "2027-01-15 or '2027-01-15 18:30'"
        raise typer.BadParameter(f"write it as {forms}", param_hint="--to") from None
    for change in Client().call("learning.undo", since=since):
        if json:
            emit(change | {"undone": True, "can_undo": False})
        else:
            _say_change(change, " is undone")
        note(change["undo_text"])


@app.command()
def reject(
    id: Annotated[str, typer.Argument(help="From `kinfolk samples` or `kinfolk sightings`.")],
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Say "that is not me" of a sample or a recent sighting, and stop similar mistakes.

    Example: kinfolk reject 42
    """
    rejected = Client(models).call("people.reject", id=id)
    what = " or ".join(rejected["modalities"])
    text = f"Rejected {id}. A {what} like that will no longer be taken for {rejected['person']}."
    emit(rejected) if json else say(text)


@app.command()
def delete(
    id: Annotated[int, typer.Argument(help="From `kinfolk samples`.")], json: Json = False
) -> None:
    """Delete a poor sample for good, without saying that it is somebody else.

    Example: kinfolk delete 42
    """
    sample = Client().call("people.delete", id=id)
    emit(sample) if json else say(f"Deleted sample {id} of {sample['person']}.")


@app.command()
def confirm(
    id: Annotated[int, typer.Argument(help="From `kinfolk samples`.")],
    name: Annotated[str | None, typer.Option("--as", help="Move it to this person.")] = None,
    json: Json = False,
) -> None:
    """Vouch for a learned sample, so that it stays and can teach.

    Example: kinfolk confirm 42
    """
    sample = Client().call("people.confirm", id=id, name=name)
    emit(sample) if json else say(f"Sample {id} is {sample['person']}.")


@app.command()
def sightings(json: Json = False) -> None:
    """List who was named in the last hour, with the ids that `reject` takes.

    Example: kinfolk sightings
    """
    listing(
        Client().call("presence.sightings"),
        json,
        ("Id", "When", "Person", "Room", "Modality"),
        lambda s: (s["id"], when(s["last_seen"]), s["person"], s["room"], s["modality"]),
        lambda: say("Nobody was named in the last hour."),
    )


def _replayed(row: Mapping[str, Any]) -> str:
    if "box" not in row:
        return f"{row['at']:8.2f} s  {happening(row)}"
    subject = "a face at {}, {}".format(*row["box"]) if row["box"] else "speech"
    details = list(row.get("flaws", ()))
    if round(row.get("confidence", 0), 2):
        details.insert(0, f"most like {row['most_like']}, at {row['confidence']:.0%}")
    reason = row["reason"] + f" ({'; '.join(details)})" * bool(details)
    return f"{row['at']:8.2f} s  {row['room']}: {_DEBUG_WORDS[row['event']]} {subject}: {reason}"


def _say_change(change: Mapping[str, Any], remark: str) -> None:
    say(f"{when(change['at'])}  change {change['id']}{remark}")
    for line in change["text"]:
        say(f"  {line}")


def _say_untaught(untaught: Mapping[str, int], heading: str) -> None:
    if untaught:
        say(heading)
    for reason, number in Counter(untaught).most_common():
        say(f"  {number:>5}  {reason}")
