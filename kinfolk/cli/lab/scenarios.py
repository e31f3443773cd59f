"""The command that plays labelled scenes through the pipeline, and scores them."""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import cached_networks, household_in, show, temporary_home
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.errors import BadInputError
from kinfolk.words import Modality

app = typer.Typer()

_SHIPPED = Path(__file__).parents[3] / "scenarios"


@app.command()
def scenarios(
    data: Annotated[Path, typer.Argument(help="The folder at which the scenarios' paths start.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SCENARIO]...", help="TOML files. By default, the checkout's."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a parameter of the pipeline."),
    ] = None,
    learning: Annotated[bool, typer.Option(help="Learn from each scene for the next.")] = True,
    cache: Annotated[bool, typer.Option(help="Keep the networks' outputs on disk.")] = True,
    person_detector: Annotated[bool, typer.Option(help="Use the person detector.")] = True,
    only: Annotated[
        str, typer.Option(metavar="TEXT", help="Play only the scenes with this in their name.")
    ] = "",
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Score presence, speakers and lessons on labelled scenes, real and constructed.

    Example: kinfolk lab scenarios corpora --set presence.leave_after_s=10
    """
    from kinfolk.app.wiring import load
    from kinfolk.lab.scenarios.overrides import overridden
    from kinfolk.lab.scenarios.player import ScenarioPlayer
    from kinfolk.lab.scenarios.report import ScenarioResult, tables
    from kinfolk.lab.scenarios.scenario import read_scenario
    from kinfolk.lab.scenarios.scoring import Scores
    from kinfolk.pipeline.pipeline import PipelineParameters
    from kinfolk.settings import Settings

    parameters = reduce(overridden, assignments or (), PipelineParameters.of(Settings()))
    if not (files := files or sorted(_SHIPPED.glob("*.toml"))):
        raise BadInputError(f"There is none in {_SHIPPED}. Name the scenarios' files.")
    read = [(file.stem, read_scenario(file, data)) for file in files]
    if only and not any(only in scene.name for _, scenario in read for scene in scenario.scenes):
        raise BadInputError(f"No scene has {only!r} in its name. Leave out --only to play all.")
    results = []
    with cached_networks(models) if cache else nullcontext(load(models)) as loaded:
        networks = loaded if person_detector else replace(loaded, person_detector=None)
        for name, scenario in read:
            if not (scenes := [scene for scene in scenario.scenes if only in scene.name]):
                continue
            with temporary_home(models) as home, household_in(home, networks) as household:
                player = ScenarioPlayer(scenario, household, parameters, learning)
                result = ScenarioResult(
                    name,
                    scenario.labelled_by,
                    list(scenario.members),
                    player.enrolled_by(Modality.FACE),
                    player.enrolled_by(Modality.VOICE),
                    player.problems,
                    defaultdict(Scores),
                )
                for problem in player.problems:
                    note(f"Enrollment: {problem}")
                for scene in track(scenes, f"Playing the scenes of {name}"):
                    player.play(scene, result.scores[scene.name, scene.footage])
            results.append(result)
            if json:
                emit(result.fields())
    for table in tables(results):
        show(table, docs, quietly=json)
