"""The command that measures active speaker detection."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.errors import BadInputError
from kinfolk.files import find_files

app = typer.Typer()


@app.command()
def talking(
    data: Annotated[Path, typer.Argument(help="Videos, in a sub-folder per person at any depth.")],
    fit: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Fit new mixtures, write them here and measure them."),
    ] = None,
    lively: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Clips of several faces, in a sub-folder per speaker."),
    ] = None,
    rates: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write what the lively clips give, for simulations."),
    ] = None,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure how many true and false pairs of a face and a voice pass the lip-sync check.

    Half of the people, chosen by their folder's name, are kept for fitting and never reported on.
    Folders called rooms and noise, in DATA or beside it, add far-field sound. With --lively,
    LR-ASD is measured too, and --fit also writes its scale to talking.json, beside the mixtures.

    Example: kinfolk lab talking corpora
    """
    from kinfolk.app.wiring import load
    from kinfolk.lab import real_talk
    from kinfolk.lab import talking as lab
    from kinfolk.lab.corpus.people import find_people
    from kinfolk.lab.degrade import Acoustics
    from kinfolk.lab.given_lips import RealLips
    from kinfolk.lab.tables import Table, share
    from kinfolk.sensing.active_speaker.synchrony import Mixtures
    from kinfolk.sensing.active_speaker.talking import TalkingScale

    if not data.is_dir():
        raise BadInputError(f"{data} is not a folder. Name one with a sub-folder per person.")
    places = (folder for folder in (data, data.absolute().parent) if (folder / "rooms").is_dir())
    acoustics = next(map(Acoustics.read, places), None)
    networks, speakers = load(models), find_people(lively) if lively else []
    fitted, others = real_talk.halves(
        list(real_talk.read_shots(track(speakers, "Reading"), networks))
    )
    if lively and not others:
        raise BadInputError(
            f"No two people were seen to talk in {lively}.",
            "It needs videos, and the model LR-ASD.",
        )
    pairs = lab.read_pairs(track(find_files([str(data)]), "Reading"), networks, acoustics)
    mixtures, scale = Mixtures.shipped(), TalkingScale.shipped()
    if fit:
        studio = [p for some in pairs.values() for p in some if p.is_for_fitting]
        (mixtures := real_talk.fit_mixtures(studio, fitted)).write(fit)
        if lively:
            (scale := real_talk.fit_scale(fitted)).write(fit.with_name("talking.json"))
    if lively:
        found = {s: real_talk.measure(others, s, networks, mixtures, scale) for s in (1, 2)}
        show(real_talk.table(found), docs, quietly=json)
        if rates:
            RealLips.write(rates, found)
    held_out = {name: [p for p in some if not p.is_for_fitting] for name, some in pairs.items()}
    measured = [row for name, some in held_out.items() for row in lab.measure(name, some, mixtures)]
    if json:
        for row in measured:
            emit(asdict(row))
    headings = "Condition", "Speech", "Clock offset", "True pairs passed", "False pairs passed"
    rows = []
    for r in measured:
        true, false = share(r.true_passed, r.true_pairs), share(r.false_passed, r.false_pairs)
        rows.append((r.condition, r.speech, r.offset, true, false))
    show(Table("talking", headings, rows), docs, quietly=json)
    people = len({pair.person for pair in held_out[lab.CLEAN]})
    note(f"{people} people. Fixed lengths and hard conditions are constructed.")
