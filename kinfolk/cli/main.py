"""The `kinfolk` command: finds the subcommands, and turns failures into messages."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Annotated

import typer

from kinfolk.cli import commands, lab
from kinfolk.cli.options import ModelsFolder
from kinfolk.cli.output import note
from kinfolk.errors import KinfolkError


def build_app() -> typer.Typer:
    app = _gather(commands, "Tells a home who is there and who is speaking.")
    app.add_typer(_gather(lab, "Measure Kinfolk, and compare it with other methods."), name="lab")
    app.callback()(_common_options)
    return app


def main() -> None:
    # Taken out here, so that it may stand anywhere before the `--` of another command.
    own = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    debug = "--debug" in own
    if debug:
        sys.argv.remove("--debug")
    try:
        build_app()(prog_name="kinfolk")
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


def _gather(package: ModuleType, help: str) -> typer.Typer:
    app = typer.Typer(
        help=help, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        app.add_typer(importlib.import_module(module.name).app)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"kinfolk {version('kinfolk')}")
        raise typer.Exit


def _common_options(
    models: ModelsFolder = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    if models is not None:
        os.environ["KINFOLK_MODELS"] = str(Path(models).absolute())
