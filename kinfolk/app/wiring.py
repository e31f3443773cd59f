"""Puts a home's settings, models and store together."""

import functools
import os
import resource
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kinfolk.app.notices import note, track
from kinfolk.app.remote import Remote
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.settings_keeper import SettingsKeeper
from kinfolk.errors import DamagedStoreError, RefusedError, StoreError
from kinfolk.home import Home
from kinfolk.household.classifiers.child import ChildSolver
from kinfolk.household.household import Household
from kinfolk.household.lock import HomeLock
from kinfolk.library_mode import is_library
from kinfolk.settings import Models, Settings
from kinfolk.settings_file import load_settings
from kinfolk.store.store import Store

if TYPE_CHECKING:
    from kinfolk.embeddings.interface import Networks

LOCK_WAIT_S = 60
_LOCK_POLL_S = 0.1
_loading = threading.Lock()


def load(folder: Path | None = None) -> "Networks":
    """Load the models that the home's settings name, from `folder` if one is given."""
    home = Home.find()
    return networks(home, load_settings(home.settings_file).models, folder).load()


@contextmanager
def open_home(
    home: Home,
    folder: Path | None,
    *,
    writes: bool = True,
    glance: bool = False,
    settings: Settings | None = None,
) -> Iterator[OpenHome | Remote]:
    """Give the household, or the daemon if it turns out that one holds the home.

    A `glance` only reads, and does not hold the home.
    """
    settings = settings or load_settings(home.settings_file)
    with ExitStack() as opened:
        try:
            if glance:
                reached: Store | Remote = Store(home.store_file, writable=False)
            else:
                reached = _reach(home, opened.enter_context(closing(HomeLock(home))), writes)
        except StoreError as error:
            # A home that cannot be written, as on a failing memory card, can still be read.
            if writes or isinstance(error, DamagedStoreError) or not home.store_file.exists():
                raise
            reached = Store(home.store_file, writable=False)
        if isinstance(reached, Remote):
            yield opened.enter_context(closing(reached))
            return
        opened.enter_context(closing(reached.database))
        household = Household(
            reached,
            settings,
            functools.partial(networks, home, settings.models, folder),
            functools.partial(track, description="Embedding the stored samples again"),
            opened.enter_context(closing(ChildSolver())),
        )
        reachable = OpenHome.of(household)
        reachable.keeper = SettingsKeeper(home.settings_file, household)
        reachable.control.obey(home.pause_lock)
        yield reachable


def _reach(home: Home, lock: HomeLock, writes: bool) -> Store | Remote:
    """Only a command that writes waits for another to finish."""
    polls = 0
    while not (held := lock.try_take()):
        if remote := Remote.dial(home):
            return remote
        if not writes:
            break
        if (polls := polls + 1) == round(2 / _LOCK_POLL_S):
            note("Waiting for another kinfolk command to finish...")
        if polls * _LOCK_POLL_S > LOCK_WAIT_S:
            raise RefusedError(f"Another kinfolk command is still busy with {home.data_folder}.")
        stop_if_cancelled()
        time.sleep(_LOCK_POLL_S)
    return Store(home.store_file, writable=held)


def with_folder(models: Models, folder: Path | None) -> Models:
    """The command line comes first, then KINFOLK_MODELS, then the settings."""
    chosen = folder or os.environ.get("KINFOLK_MODELS")
    return models.model_copy(update={"folder": Path(chosen)}) if chosen else models


def networks(home: Home, models: Models, folder: Path | None) -> "Networks":
    if not is_library():
        _prepare_process()
    with _loading:
        return _load_once(with_folder(models, folder), home.cache_folder.resolve())


@functools.cache
def _prepare_process() -> None:
    from kinfolk.heap import reuse_memory

    # A process with the networks sees faces and voices, which a core dump would put on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    reuse_memory()


@functools.cache
def _load_once(models: Models, cache: Path) -> "Networks":
    from kinfolk.embeddings.registry import load_networks

    return load_networks(models, cache)
