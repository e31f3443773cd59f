"""The command that measures what following bodies and finding screens costs."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.errors import BadInputError

app = typer.Typer()

_SHIPPED = Path(__file__).parents[3] / "scenarios" / "cost" / "presence.toml"


@app.command()
def bench_presence(
    data: Annotated[Path, typer.Argument(help="The folder at which the scenario's paths start.")],
    scenario: Annotated[
        Path | None, typer.Argument(help="Scenes of clips. By default, the checkout's.")
    ] = None,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure the pipeline's CPU time with and without following bodies.

    Example: kinfolk lab bench-presence corpora
    """
    from kinfolk.app.wiring import load
    from kinfolk.lab.bench.presence import presence_cost
    from kinfolk.lab.scenarios.scenario import read_scenario
    from kinfolk.lab.tables import Table

    if not (scenario or _SHIPPED.exists()):
        raise BadInputError("Only a checkout has the usual scenario. Name a scenario's file.")
    scenes = read_scenario(scenario or _SHIPPED, data).scenes
    networks, rows = load(models), []
    for scene in track(scenes, "Timing the scenes"):
        faces, both = presence_cost(scene, networks)
        if json:
            emit({"scene": scene.name, "faces_alone": faces, "with_bodies": both})
        camera = f"{scene.size[0]}×{scene.size[1]} at {scene.frames_per_s}"
        rows.append((scene.name, camera, f"{faces:.2%}", f"{both:.2%}", f"{both - faces:.2%}"))
    headings = "Scene", "Camera", "Faces alone", "With bodies and screens", "Added"
    show(Table("presence-cost", headings, rows), docs, quietly=json)
