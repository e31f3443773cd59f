"""The command that measures what indexing costs."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.cli.lab._measuring import household_in, show_figures, temporary_home
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.files import find_files

app = typer.Typer()


@app.command()
def bench_index(
    videos: Annotated[list[Path], typer.Argument(help="Short videos of one person talking.")],
    minutes: Annotated[
        list[float] | None, typer.Option(min=0.1, help="The lengths to index: 6 and 60.")
    ] = None,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure the speed and memory of `index` on 640×480 video, in a temporary home.

    Example: kinfolk lab bench-index ada/*.mp4
    """
    from kinfolk.app import wiring
    from kinfolk.household.enrollments import enroll_files
    from kinfolk.lab.bench import indexing, programme

    with temporary_home(models) as home:
        networks = wiring.load()
        talk = [m for video in videos for m in programme.talking(video, programme.VGA, networks)]
        with household_in(home, networks) as household:
            enroll_files(household, "Talker", find_files([str(videos[0])]), twin=False)
        figures = indexing.index_cost(home.data_folder, talk, minutes or (6, 60))
        show_figures("index-cost", figures, docs, json)
