"""The `kinfolk` command: finds the subcommands, and turns failures into messages."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Annotated

import typer

from kinfolk import __version__
from kinfolk.app.notices import note
from kinfolk.cli import commands, lab
from kinfolk.cli.options import Invocation, ModelsFolder
from kinfolk.cli.processor import check_processor
from kinfolk.errors import KinfolkError


def build_app(word: str = "") -> typer.Typer:
    """Given the name of a command, build that one alone, which starts much sooner."""
    groups = _groups(commands, first=word)
    asked = next((g for g in groups if word in map(_name, g.registered_commands)), None)
    app = _joined(
        [asked] if asked else _groups(commands), "Tells a home who is there and who is speaking."
    )
    if not asked:
        about = "Measure Kinfolk, and compare it with other methods."
        app.add_typer(_joined(_groups(lab), about), name="lab")
    app.callback()(_common_options)
    return app


def main() -> None:
    # Taken out here, so that it may stand anywhere before the `--` of another command.
    own = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    debug = "--debug" in own
    if debug:
        sys.argv.remove("--debug")
    try:
        check_processor()
        build_app(*sys.argv[1:2])(prog_name="kinfolk", obj=Invocation(debug, build_app))
    except Exception as error:
        if debug:
            raise
        note(f"kinfolk: {_explain(error)}")
        sys.exit(1)


def _explain(error: Exception) -> str:
    if isinstance(error, KinfolkError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Unexpected {type(error).__name__}: {error}. Add --debug to see where."


def _groups(package: ModuleType, first: str = "") -> Iterator[typer.Typer]:
    """Import each when it is reached. Many a command is in the module of its own name."""
    names = (m.name for m in pkgutil.iter_modules(package.__path__) if not m.name.startswith("_"))
    for name in sorted(names, key=lambda name: name != first):
        yield importlib.import_module(f"{package.__name__}.{name}").app


def _name(command: typer.models.CommandInfo) -> str | None:
    return command.name or getattr(command.callback, "__name__", None)


def _joined(groups: Iterable[typer.Typer], help: str) -> typer.Typer:
    app = typer.Typer(
        help=help, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    for group in groups:
        app.add_typer(group)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"kinfolk {__version__}")
        raise typer.Exit


def _common_options(
    models: ModelsFolder = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Show tracebacks, and more of `replay --events`.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    if models is not None:
        os.environ["KINFOLK_MODELS"] = str(Path(models).absolute())
