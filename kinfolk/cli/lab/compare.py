"""The command that measures the published methods beside Kinfolk's."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, ModelsFolder
from kinfolk.cli.output import say
from kinfolk.errors import BadInputError

app = typer.Typer()


@app.command()
def compare(
    data: Annotated[
        Path, typer.Argument(help="A folder with a sub-folder per person, or of public corpora.")
    ],
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where the two files go.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="Methods, or the families kinfolk, speakernet, classifiers, audio-visual, "
            "wavelets, formants and facesir, with commas between. By default all.",
        ),
    ] = None,
    speakernet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A network from `lab train-speaker`.")
    ] = None,
    enroll_at_random: Annotated[
        int | None,
        typer.Option(
            min=5,
            metavar="FILES",
            help="Enroll so many of each person's files, drawn from them all as in the papers. "
            "By default the first 5 to 10 enroll, as in a home.",
        ),
    ] = None,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure the published methods and Kinfolk's on the same people.

    Writes comparison.json and report.html. The facesir family takes most of the time.

    Example: kinfolk lab compare corpora/ravdess --output report --methods kinfolk,wavelets
    """
    from kinfolk.app.wiring import load
    from kinfolk.embeddings.registry import load_own_voice
    from kinfolk.lab.comparison import corpora, report
    from kinfolk.lab.comparison.results import CorpusResult
    from kinfolk.lab.methods.catalogue import choose
    from kinfolk.lab.tables import Table

    chosen = choose(",".join(methods or ()).replace(",", " ").split())
    if not data.is_dir():
        raise BadInputError(f"{data} is not a folder. Name one with a sub-folder per person.")
    own = load_own_voice(speakernet) if speakernet else None
    networks = load(models)
    output.mkdir(parents=True, exist_ok=True)
    results: list[CorpusResult] = []
    try:
        for number, folder in enumerate(corpora.find_corpora(data)):
            for result in corpora.compare(folder, chosen, networks, own, enroll_at_random, track):
                results[number:] = [result]
                report.write_json(results, output / "comparison.json")
            say(f"{result.name}: {result.skipped or report.summary(result)}")
            if measured := [method for method in result.methods if not method.skipped]:
                name = f"compare-{result.name}{'-at-random' * bool(enroll_at_random)}"
                show(Table(name, report.HEADINGS, list(map(report.cells, measured))), docs)
            for line in report.draws(measured) + report.reasons(result):
                say(line)
    finally:
        if results:  # An interrupted run keeps the methods that it has measured.
            report.write_html(results, output / "report.html")
            note(f"Wrote {output / 'comparison.json'} and {output / 'report.html'}.")
    raise typer.Exit(all(method.skipped for result in results for method in result.methods))
