"""The command that trains a SpeakerNet."""

from pathlib import Path
from typing import Annotated

import typer

from kinfolk.app.notices import note, track
from kinfolk.cli.lab._measuring import show
from kinfolk.cli.options import Docs, Json, ModelsFolder
from kinfolk.cli.output import count, emit, say
from kinfolk.home import Home

app = typer.Typer()

_USABLE_ERROR_RATE = 0.05
"""A rule of thumb. A network at 11% named strangers as members."""


@app.command()
def train_speaker(
    data: Annotated[
        Path, typer.Argument(help="Recordings, laid out as LibriSpeech, VoxForge or TIMIT is.")
    ],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="For the checkpoints and the network.")
    ] = Path("speakernet"),
    steps: Annotated[int, typer.Option(min=1, help="Batches to have learned from in all.")] = 1500,
    width: Annotated[int, typer.Option(min=1, max=128, help="Deep Speaker has 64.")] = 16,
    blocks: Annotated[int, typer.Option(min=1, max=8, help="Deep Speaker has 3.")] = 1,
    json: Json = False,
    docs: Docs = None,
    models: ModelsFolder = None,
) -> None:
    """Train a SpeakerNet, and export it as ONNX with its thresholds.

    Run it again with the same --output to go on from the last checkpoint.

    Example: kinfolk lab train-speaker LibriSpeech/train-clean-100 --steps 20000
    """
    from kinfolk.app.wiring import with_folder
    from kinfolk.embeddings.registry import load_networks
    from kinfolk.lab.speakernet.speakers import Reader, find_speakers, hold_out
    from kinfolk.lab.speakernet.validation import cut_pieces
    from kinfolk.lab.tables import Table
    from kinfolk.settings import Models
    from kinfolk.settings_file import load_settings

    seen, unseen = hold_out(find_speakers(data))
    from kinfolk.lab.speakernet.network import Size
    from kinfolk.lab.speakernet.thresholds import write_thresholds
    from kinfolk.lab.speakernet.training import Training

    # The settings may already name the network that is about to be trained.
    home = Home.find()
    defaults = Models(folder=load_settings(home.settings_file).models.folder)
    networks = load_networks(with_folder(defaults, models), home.cache_folder)
    note(f"Training on {len(seen)} speakers, and validating on {len(unseen)} others.")
    read = Reader()
    training = Training(output, Size(width, blocks), steps, seen, read, cut_pieces(unseen, read))
    untrained, done = training.start.untrained_equal_error_rate, training.steps_done
    if done:
        note(f"Going on from step {done}.")
    for _ in track(range(done, steps), "Steps"):
        step = training.step()
        if step.equal_error_rate is not None:
            note(
                f"Step {step.number} of {steps}: loss {step.loss:.3f}, "
                f"equal error rate {step.equal_error_rate:.1%}"
            )
    if read.skipped:
        note(f"Skipped {count(len(read.skipped), 'file')}. {next(iter(read.skipped.values()))}")

    note("Exporting, and fitting the thresholds...")
    model, trained = (output / "speakernet.onnx").absolute(), training.validate()
    training.export(model)
    write_thresholds(model, unseen, networks, home.cache_folder)
    if trained > _USABLE_ERROR_RATE:
        note("This network will give wrong names in a home. It needs more speakers, or more steps.")
    headings = "Speakers", "Steps", "Unseen speakers", "Equal error rate on them", "Untrained"
    row = len(seen), training.steps_done, len(unseen), f"{trained:.1%}", f"{untrained:.1%}"
    show(Table("speakernet", headings, [row]), docs, quietly=json)
    if json:
        rates = {"equal_error_rate": trained, "untrained_equal_error_rate": untrained}
        people = {"speakers": len(seen), "unseen_speakers": len(unseen)}
        emit({"model": str(model), "steps": training.steps_done, **people, **rates})
    else:
        say(f"Wrote {model}. To use it, name it as voice under [models] in config.toml.")
