"""What the lab's commands share: showing results, and a home to measure in."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kinfolk.app.notices import note
from kinfolk.cli import output
from kinfolk.home import Home

if TYPE_CHECKING:
    from kinfolk.embeddings.interface import Networks
    from kinfolk.household.household import Household
    from kinfolk.lab.tables import Table


def show(table: "Table", docs: Path | None, quietly: bool = False) -> None:
    """Print the table, and write it into the docs if they are named."""
    if not quietly:
        if table.title:
            output.say(f"\n{table.title}")
        output.table(table.headings, table.rows)
    if docs:
        page = table.write_into(docs)
        note(f"Wrote the table {table.name} to {page}." if page else f"No page has {table.name}.")


@contextmanager
def temporary_home(models: Path | None) -> Iterator[Home]:
    """It shares this account's models."""
    if models is not None:
        os.environ["KINFOLK_MODELS"] = str(models.absolute())
    with tempfile.TemporaryDirectory(prefix="kinfolk-bench-") as folder:
        home = Home.at(Path(folder))
        home.cache_folder.symlink_to(Home.find().cache_folder)
        yield home


@contextmanager
def cached_networks(models: Path | None) -> Iterator["Networks"]:
    """Load networks that keep their outputs in the cache, for the next run."""
    from kinfolk.app.wiring import load
    from kinfolk.lab.array_cache import ArrayCache
    from kinfolk.lab.scenarios.cached_networks import cached

    with closing(ArrayCache(Home.find().cache_folder / "lab-networks.db")) as outputs:
        yield cached(load(models), outputs)


@contextmanager
def household_in(home: Home, networks: "Networks") -> Iterator["Household"]:
    from kinfolk.household.household import Household
    from kinfolk.settings import Settings
    from kinfolk.store.store import Store

    with closing((store := Store(home.store_file)).database):
        yield Household(store, Settings(), lambda: networks)
