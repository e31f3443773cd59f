"""The command that measures recognition and learning."""

from contextlib import closing
from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.errors import needs_extra
from kinfolk.home import Home

app = typer.Typer()


@app.command()
def evaluate(
    data: Annotated[Path, typer.Argument(help="A folder with a sub-folder per person.")],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the JSON, the tables and the plots go.")
    ] = Path("evaluation"),
    households: Annotated[int, typer.Option(min=1, max=100, help="How many learn.")] = 12,
    months: Annotated[int, typer.Option(min=1, max=60, help="Of 300 encounters each.")] = 6,
    turns: Annotated[int, typer.Option(min=1, max=100, help="The most in a conversation.")] = 8,
    seed: Annotated[int, typer.Option(min=0, help="Chooses households and encounters.")] = 0,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure recognition, and five rules of learning over months of constructed encounters.

    Learning needs videos of people talking. Folders called rooms and noise, and the file
    fgnet-sface.npz, are used if they lie beside DATA. Embeddings are cached.

    Example: kinfolk lab evaluate corpora/ravdess --output evaluation
    """
    from kinfolk.app.wiring import load
    from kinfolk.lab.corpus.beside import acoustics_beside, lives_beside
    from kinfolk.lab.corpus.people import find_people
    from kinfolk.lab.corpus.takes import Takes
    from kinfolk.lab.evaluation.evaluate import Plan, evaluate
    from kinfolk.lab.evaluation.tables import tables

    with needs_extra("lab", "Plotting"):
        from kinfolk.lab.evaluation.plots import write_plots

    people, networks = find_people(data), load(models)
    output.mkdir(parents=True, exist_ok=True)
    lives = lives_beside(data, networks)
    with closing(Takes(networks, Home.find().cache_folder, acoustics_beside(data))) as takes:
        result = evaluate(people, lives, takes, Plan(households, months, turns, seed), track)
    (output / "evaluation.json").write_text(dumps(asdict(result), indent=1))
    parts = list(tables(data.resolve().name, result))
    pages = [*(f"## {t.title}\n\n{t.markdown()}" for t in parts), *(f"{n}\n" for n in result.notes)]
    (output / "evaluation.md").write_text("\n".join(pages), encoding="utf-8")
    if result.learning:
        write_plots(result.learning, output)
    if json:
        emit(asdict(result))
    for part in parts:
        show(part, docs, quietly=json)
    note("\n".join(["", *result.notes, f"The results are in {output}."]))
