"""The thread that stores lessons and counts, so that the pipeline waits for no disk or refit."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from kinfolk.cancellation import cancellable
from kinfolk.clock import now_s
from kinfolk.daemon.attempts import Attempts
from kinfolk.daemon.health import SEE_LOG, Component, Fault, Health
from kinfolk.daemon.pipeline_thread import PipelineThread
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.daemon.state import LiveState
from kinfolk.errors import RefusedError, UnresponsiveError
from kinfolk.household.household import Household
from kinfolk.household.lessons import learn
from kinfolk.pipeline.events import Learned

BOOKKEEPING_EVERY_S = 600
"""Counts and offsets can wait, and a memory card lasts longer if they do."""

_NOT_LEARNING = Fault(
    Component.LEARNING, None, "Learning keeps failing, so nothing new is learned.", SEE_LOG
)
_NOT_STORING = Fault(Component.STORE, None, "The household's file cannot be updated.", SEE_LOG)


class LearningWorker:
    def __init__(
        self,
        household: Household,
        control: SensorControl,
        thread: PipelineThread,
        state: LiveState,
        health: Health,
    ) -> None:
        self._household, self._control, self._health = household, control, health
        self._thread, self._state = thread, state

    def run(self, stopped: threading.Event, store_offsets: Callable[[], None]) -> None:
        attempt, kept_s = Attempts(), now_s()
        while not stopped.wait(self._household.settings.learning.every_s):
            if not attempt("Learning", self.learn):
                self._health.note_error(_NOT_LEARNING)
            if now_s() - kept_s >= BOOKKEEPING_EVERY_S:
                kept_s = now_s()
                if not attempt("Bookkeeping", lambda: self.keep_books(store_offsets)):
                    self._health.note_error(_NOT_STORING)

    def learn(self) -> list[Learned]:
        """Store the waiting lessons that pass, unless a pause comes before they are committed."""
        state, control = self._state, self._control
        try:
            # Under the lock, so that no rejection comes between taking a lesson and storing it.
            with self._household.lock, cancellable(lambda: control.paused):
                taken = self._thread.call(lambda: (state.take_lessons(), state.arbiter.strangers()))
                learned, refused = learn(self._household, *taken)
        except (RefusedError, UnresponsiveError):
            if control.paused or self._thread.is_stalled:
                return []
            raise
        self._thread.submit(lambda: state.tally.untaught.update(refused))
        if learned:
            self._health.clear(Component.LEARNING)
        return learned

    def store_tally(self) -> None:
        store = self._household.store
        with suppress(UnresponsiveError):
            tally = self._thread.call(self._state.take_tally, patient=False)
            with store.database.transaction():
                if not self._control.paused:
                    store.tallies.add(tally)

    def keep_books(self, store_offsets: Callable[[], None]) -> None:
        """What is due to be deleted is deleted in a pause too."""
        store, state = self._household.store, self._state
        for held in state.groups, state.sightings:
            self._thread.submit(partial(held.expire, now_s()))
        store.history.expire()
        self.store_tally()
        with store.database.transaction():
            if not self._control.paused:
                store_offsets()
        store.database.finish_erasing()
        self._health.clear(Component.STORE)
