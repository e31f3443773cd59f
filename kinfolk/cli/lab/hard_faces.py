"""The command that fits and measures the recognition of faces in hard conditions."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, ModelsFolder
from kinfolk.cli.output import say
from kinfolk.errors import BadInputError
from kinfolk.home import Home

app = typer.Typer()


@app.command()
def hard_faces(
    data: Annotated[Path, typer.Argument(help="A folder that holds lfw, profiles and families.")],
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the thresholds, with what is fitted."),
    ] = None,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Fit the odds for profiles and covered eyes, and measure hard faces and what they learn.

    Example: kinfolk lab hard-faces corpora --output sface.json
    """
    from contextlib import closing

    from kinfolk.app.wiring import load
    from kinfolk.lab.corpus.takes import Takes
    from kinfolk.lab.hard_faces.report import find_corpora, fit_and_measure

    if output and not output.parent.is_dir():
        raise BadInputError(f"{output} cannot be written: its folder does not exist.")
    corpora = find_corpora(data)
    with closing(Takes(load(models), Home.find().cache_folder)) as takes:
        calibration, table = fit_and_measure(corpora, takes, track)
    show(table, docs)
    if output:
        calibration.write(output)
        say(f"Wrote {output}. To use it, name it as face_calibration under [models].")
