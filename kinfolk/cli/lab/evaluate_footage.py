"""The command that measures learning end to end, on footage that shows lips."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import track
from kinfolk.cli.lab._measuring import cached_networks, show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import emit
from kinfolk.errors import BadInputError

app = typer.Typer()


@app.command()
def evaluate_footage(
    data: Annotated[Path, typer.Argument(help="A folder with a sub-folder of videos per person.")],
    changes: Annotated[
        list[str] | None,
        typer.Option("--change", metavar="TEXT", help="Only the changes with this in their name."),
    ] = None,
    households: Annotated[int, typer.Option(min=1, max=100, help="How many learn.")] = 4,
    enrolled: Annotated[int, typer.Option(min=1, help="A member's first clips.")] = 3,
    examined: Annotated[int, typer.Option(min=1, help="A member's last clips.")] = 2,
    others_in_view: Annotated[
        bool, typer.Option(help="The clips show others than the speaker.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Chooses households and visits.")] = 0,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure what the whole pipeline learns from real clips, against what true labels teach.

    Changed sound needs folders called rooms and noise beside DATA. Networks' outputs are cached.

    Example: kinfolk lab evaluate-footage corpora/deepfaketimit --change microphone
    """
    import numpy as np
    from pydantic_core import to_jsonable_python

    from kinfolk.arbiter.recognition.scoring import CALIBRATED_PEOPLE
    from kinfolk.lab.corpus.beside import acoustics_beside
    from kinfolk.lab.corpus.households import draw
    from kinfolk.lab.corpus.people import find_people
    from kinfolk.lab.evaluation.end_to_end import Split, Study, enroll
    from kinfolk.lab.evaluation.footage import Change, Footage
    from kinfolk.lab.evaluation.tables import footage_tables

    wanted = [c for c in Change if any(t in c for t in changes)] if changes else list(Change)[1:]
    if not wanted:
        raise BadInputError(f"There is no such change. They are: {', '.join(Change)}.")
    people, split = find_people(data), Split(enrolled, examined, others_in_view)
    candidates = [person for person in people if person.may_enroll and split.lived(person)]
    if not (size := min(CALIBRATED_PEOPLE, len(candidates), len(people) - 1)):
        raise BadInputError(f"It takes two people, and {enrolled + examined + 1} clips of one.")
    drawn = list(islice(draw(candidates, size, np.random.default_rng(seed)), households))
    with cached_networks(models) as networks:
        acoustics = acoustics_beside(data)
        members = list(dict.fromkeys(member for household in drawn for member in household))
        references = enroll(track(members, "Enrolling"), split, networks)
        results = []
        for change in wanted:
            study = Study(people, split, Footage(networks, acoustics, change))
            rng = np.random.default_rng(seed)
            for household in track(drawn, f"Living {change}"):
                study.live([r for member in household for r in references[member]], rng)
            results.append(study.result())
            if json:
                emit(to_jsonable_python(results[-1]))  # `asdict` garbles a Counter.
    for table in footage_tables(data.resolve().name, results):
        show(table, docs, quietly=json)
