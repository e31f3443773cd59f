"""The command that measures what the camera adds to a short voice command."""

from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import track
from kinfolk.cli.lab._measuring import cached_networks, household_in, show, temporary_home
from kinfolk.cli.options import Docs, ModelsFolder
from kinfolk.errors import BadInputError

app = typer.Typer()

_MEMBERS, _ENROLLED, _TRIED = 4, 5, 4


@app.command()
def speakers(
    data: Annotated[Path, typer.Argument(help="Videos of one face, in a sub-folder per person.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a parameter of the pipeline."),
    ] = None,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure who is named for short commands from across a room, by what the camera shows.

    Households of four enroll their first five clips, and the commands are cut from their last four.
    The folders rooms and noise must lie beside DATA. Half of the people, chosen by their folder's
    name, are for tuning and have a table of their own.

    Example: kinfolk lab speakers corpora/deepfaketimit --set context.in_view=4
    """
    from kinfolk.arbiter.recognition.galleries import Galleries
    from kinfolk.files import MediaFile
    from kinfolk.household.enrollments import enroll_files
    from kinfolk.lab.corpus.people import find_people
    from kinfolk.lab.degrade import Acoustics
    from kinfolk.lab.scenarios.overrides import overridden
    from kinfolk.lab.speakers import Rehearsal, cut_commands
    from kinfolk.lab.talking import is_for_fitting
    from kinfolk.pipeline.pipeline import PipelineParameters
    from kinfolk.settings import Settings

    parameters = reduce(overridden, assignments or (), PipelineParameters.of(Settings()))
    people = {p.name: p.files for p in find_people(data) if len(p.files) >= _ENROLLED + _TRIED}
    if len(people) <= _MEMBERS:
        raise BadInputError(f"{data} needs five people who have nine videos each.")
    acoustics = Acoustics.read(data.absolute().parent)
    with cached_networks(models) as networks:
        tried = [(name, file) for name, files in people.items() for file in files[-_TRIED:]]
        takes = [cut_commands(*each, networks, acoustics) for each in track(tried, "Reading")]
        for title, is_tuned_on in (("tuning", True), ("held-out", False)):
            half = [name for name in people if is_for_fitting(Path(name).name) == is_tuned_on]
            rehearsal, homes = Rehearsal(networks, parameters), max(len(half) // _MEMBERS, 1)
            for members in track([half[i::homes] for i in range(homes)], "Playing"):
                with temporary_home(models) as home, household_in(home, networks) as household:
                    names = {}
                    for number, name in enumerate(members):
                        files = [MediaFile(str(file), file) for file in people[name][:_ENROLLED]]
                        names[enroll_files(household, f"M{number}", files, twin=True).id] = name
                    known = [
                        replace(r, person_id=names[r.person_id]) for r in household.references()
                    ]
                galleries = Galleries.fit(known, (), networks.calibrations)
                for take in (take for take in takes if take.person in members):
                    rehearsal.play(galleries, take, takes)
            show(replace(rehearsal.table(f"speakers-{title}"), title=title.capitalize()), docs)
