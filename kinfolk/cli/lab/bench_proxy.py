"""The command that measures the delay of the speech-to-text proxy."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import track
from kinfolk.cli.lab._measuring import household_in, show_figures, temporary_home
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.errors import BadInputError, needs_extra
from kinfolk.files import MediaFile

app = typer.Typer()

_PEOPLE = 5


@app.command()
def bench_proxy(
    data: Annotated[Path, typer.Argument(help="A sub-folder of recordings for each person.")],
    seconds: Annotated[float, typer.Option(min=0.5, max=30, help="A command's speech.")] = 2,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Measure the delay that the speech-to-text proxy adds, in a temporary home.

    Five people are enrolled from the first half of their files. The rest are their commands.

    Example: kinfolk lab bench-proxy librispeech --seconds 2
    """
    from kinfolk.app import wiring
    from kinfolk.household.enrollments import enroll_files
    from kinfolk.lab.corpus.people import find_people
    from kinfolk.lab.corpus.reading import read_speech
    from kinfolk.values import SAMPLE_RATE_HZ

    with needs_extra("home", "The proxy's benchmark"):
        from kinfolk.lab.bench.proxy import Spoken, proxy_delay
    people = [p for p in find_people(data) if p.may_enroll and len(p.files) > 1][:_PEOPLE]
    if not people:
        raise BadInputError(f"{data} holds nobody with two recordings or more.")
    with temporary_home(models) as home:
        networks, commands = wiring.load(), []
        with household_in(home, networks) as household:
            for number, person in enumerate(track(people, "Enrolling")):
                name, half = f"Person {number}", len(person.files) // 2
                files = [MediaFile(file.name, file) for file in person.files[:half]]
                enroll_files(household, name, files, twin=False)
                speech = (read_speech(file, networks).audio for file in person.files[half:])
                commands += [Spoken(name, a[: round(seconds * SAMPLE_RATE_HZ)]) for a in speech]
        show_figures("proxy", proxy_delay(home.data_folder, commands), docs, json)
