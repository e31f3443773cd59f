"""The command that fits a model's thresholds."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, ModelsFolder
from kinfolk.cli.output import say
from kinfolk.errors import BadInputError
from kinfolk.home import Home
from kinfolk.words import Modality

if TYPE_CHECKING:
    from kinfolk.calibration import Calibration
    from kinfolk.lab.corpus.people import Person
    from kinfolk.lab.corpus.takes import Takes

app = typer.Typer()

ModelName = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Fit this alone: a name or a .onnx file.")
]


@app.command()
def calibrate(
    data: Annotated[list[Path], typer.Argument(help="Folders, each with a sub-folder per person.")],
    face: ModelName = None,
    voice: ModelName = None,
    children: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Children's voices, with a sub-folder per child."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default MODEL.calibration.json, beside the model."),
    ] = None,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Fit a face or voice model's thresholds, and check them on people they were not fitted on.

    With no model named, it fits those of the settings that the data has files for. Strangers
    are taken from a member's own folder, so include one that was recorded in a single room.

    Example: kinfolk lab calibrate corpora/librispeech --voice my-voice.onnx
    """
    from kinfolk.app.wiring import with_folder
    from kinfolk.embeddings.registry import calibration_beside, load_networks
    from kinfolk.lab.corpus.beside import acoustics_beside
    from kinfolk.lab.corpus.people import find_people, has_modality
    from kinfolk.lab.corpus.takes import Takes
    from kinfolk.settings_file import load_settings

    home, corpora = Home.find(), {folder: find_people(folder) for folder in data}
    named = {m: name for m, name in zip(Modality, (face, voice), strict=True) if name}
    wanted = list(named) or [
        m for m in Modality if all(has_modality(c, m) for c in corpora.values())
    ]
    if not wanted:
        raise BadInputError("The folders do not all hold faces, nor all voices. Fit them apart.")
    if children and wanted != [Modality.VOICE]:
        raise BadInputError("--children holds voices. Choose --voice alone.")
    young = find_people(children) if children else []
    if output and len(wanted) > 1:
        raise BadInputError("--output holds one model's thresholds. Choose --face or --voice.")
    if output and not output.parent.is_dir():
        raise BadInputError(f"{output} cannot be written: its folder does not exist.")
    chosen = with_folder(load_settings(home.settings_file).models, models)
    chosen = chosen.model_copy(update={str(m): name for m, name in named.items()})
    networks = load_networks(chosen, home.cache_folder, calibrated=False)
    with closing(Takes(networks, home.cache_folder, acoustics_beside(data[0]))) as takes:
        for modality in wanted:
            model = Path(getattr(chosen, modality))
            path = output or calibration_beside(model)
            key = networks.of(modality).key if model.suffix else None
            fitted = _fit_and_check(corpora, young, takes, modality, docs)
            replace(fitted, fitted_for=key).write(path)
            automatic = model.suffix and path == calibration_beside(model)
            advice = f" To use it, name it as {modality}_calibration under [models] in config.toml."
            say(f"Wrote {path}.{'' if automatic else advice}")
        for error in takes.skipped.values():
            note(f"Skipped: {error}")


def _fit_and_check(
    corpora: Mapping[Path, Sequence["Person"]],
    children: Sequence["Person"],
    takes: "Takes",
    modality: Modality,
    docs: Path | None,
) -> "Calibration":
    from kinfolk.lab.calibrate.checking import cross_check
    from kinfolk.lab.calibrate.fitting import fit_people
    from kinfolk.lab.corpus.beside import lives_beside
    from kinfolk.lab.corpus.subjects import gather
    from kinfolk.lab.evaluation.tables import recognition_table

    lives = lives_beside(next(iter(corpora)), takes.networks) if modality is Modality.FACE else []
    for folder, people in corpora.items():
        for person in track(people, f"Reading {folder}"):
            gather(person, takes, modality)  # The takes are kept, so this shows the slow part.
    calibration = fit_people(list(corpora.values()), takes, modality, lives, children)
    names = [folder.resolve().name for folder in corpora]
    labels = names if len(set(names)) == len(names) else map(str, corpora)
    named = dict(zip(labels, corpora.values(), strict=True))
    if results := cross_check(named, lives, takes, modality, children):
        title = "Fitted on half of the people, tried on the others"
        show(recognition_table("-".join(["calibrate", *names]), title, results), docs)
        if all(2 * result.figures.right < result.figures.members for result in results):
            note(
                "This model recognises too few people for a home. If it is your own file, check "
                "that it is fed as it expects: for faces, the `pixels` in its metadata."
            )
    else:
        note("There are too few people to check the thresholds on others. Trust them little.")
    return calibration
