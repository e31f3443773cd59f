"""The command that measures what indexing costs."""

import os
import tempfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.cli.options import Json, ModelsFolder
from kinfolk.cli.output import emit, say
from kinfolk.files import find_files
from kinfolk.home import Home

app = typer.Typer()


@app.command()
def bench_index(
    videos: Annotated[list[Path], typer.Argument(help="Short videos of one person talking.")],
    minutes: Annotated[
        list[float] | None, typer.Option(min=0.1, help="The lengths to index: 6 and 60.")
    ] = None,
    json: Json = False,
    models: ModelsFolder = None,
) -> None:
    """Measure the speed and memory of `index` on 640×480 video, in a temporary home.

    Example: kinfolk lab bench-index ada/*.mp4
    """
    from kinfolk.app import wiring
    from kinfolk.household.enrollments import enroll_files
    from kinfolk.household.household import Household
    from kinfolk.lab.bench import indexing, programme
    from kinfolk.settings import Settings
    from kinfolk.store.store import Store

    if models is not None:
        os.environ["KINFOLK_MODELS"] = str(models.absolute())
    networks = wiring.load()
    talk = [m for video in videos for m in programme.talking(video, programme.VGA, networks)]
    with tempfile.TemporaryDirectory(prefix="kinfolk-bench-") as folder:
        home = Home.at(Path(folder))
        home.cache_folder.symlink_to(Home.find().cache_folder)
        store = Store(home.store_file)
        with closing(store.database):
            household = Household(store, Settings(), lambda: networks)
            enroll_files(household, "Talker", find_files([str(videos[0])]), twin=False)
        for figure in indexing.index_cost(home.data_folder, talk, minutes or (6, 60)):
            text = f"{figure.value:9.2f} {figure.unit:<12} {figure.measure}"
            emit(asdict(figure)) if json else say(text)
