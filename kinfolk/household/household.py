"""The household on disk: who is in it, and how a change is made and announced."""

import difflib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from kinfolk.arbiter.recognition.rejections import contradicts
from kinfolk.arbiter.recognition.svm import Solver, solve
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.errors import NotFoundError, RefusedError
from kinfolk.home import CLASSIFIERS
from kinfolk.household import gallery_cache
from kinfolk.household.classifiers.cache import CachingSolver, read_solutions, write_solutions
from kinfolk.listeners import Listeners
from kinfolk.names import clean_name, name_key
from kinfolk.parallel import side_threads
from kinfolk.pipeline.events import Learned
from kinfolk.settings import Settings
from kinfolk.store.history import Action, Step
from kinfolk.store.store import Store
from kinfolk.values import Capture, Reference, Rejection, Vector
from kinfolk.words import Modality, Origin

if TYPE_CHECKING:
    from kinfolk.arbiter.recognition.galleries import Galleries
    from kinfolk.embeddings.interface import Networks


@dataclass
class HouseholdChange:
    """What a change means for anything that is held in memory. People are given by their ids."""

    forgotten: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)
    """A user took back a sample or a lesson of theirs."""
    vouched: set[str] = field(default_factory=set)
    """A rejection of their name no longer holds."""
    learned: list[Learned] = field(default_factory=list)
    restored: bool = False


class Household:
    """Networks and galleries load on first use: listing or forgetting people needs no model."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        load_networks: Callable[[], "Networks"],
        progress: gallery_cache.SampleProgress = iter,
        solver: Solver = solve,
    ) -> None:
        self.store, self.settings = store, settings
        self.changes = Listeners[HouseholdChange]()
        """Told of each change once it is on disk, and before whatever made it returns."""
        self.lock = threading.RLock()
        """Held from reading the samples to changing them."""
        self._load_networks, self._progress = load_networks, progress
        self._galleries: Galleries | None = None
        self._solver = CachingSolver(solver, {})
        self._classifiers_file = store.database.path.with_name(CLASSIFIERS)
        self._change = HouseholdChange()
        self._read_people()

    @cached_property
    def networks(self) -> "Networks":
        return self._load_networks()

    @property
    def galleries(self) -> "Galleries":
        return self._galleries or self._refit()

    def solutions(self) -> Mapping[str, str]:
        """Return what spares another process the fitting of these galleries."""
        with self.lock:
            if not self._galleries:
                self._refit()
            return self._solver.known

    def fit(self, references: Sequence[Reference]) -> "Galleries":
        """Return the galleries that these samples would give."""
        from kinfolk.arbiter.recognition.galleries import Galleries

        with self.lock:
            calibrations = self.networks.calibrations
            return Galleries.fit(references, self.rejections(), calibrations, self._solver)

    def erase_classifiers(self) -> None:
        """Erase those that are kept between runs. Hold the lock."""
        with suppress(OSError):  # It is gone, or else the store cannot change either.
            self._classifiers_file.unlink()

    def names(self) -> Mapping[str, str]:
        """Return each person's name by their id. The mapping is never changed afterwards."""
        return self._names

    def find(self, name: str) -> str | None:
        key = name_key(clean_name(name))
        return next((id for id, known in self._names.items() if name_key(known) == key), None)

    def require(self, name: str) -> str:
        if person_id := self.find(name):
            return person_id
        close = difflib.get_close_matches(name, self._names.values(), n=1)
        nobody = f"Nobody called {clean_name(name)} is enrolled."
        if close:
            raise NotFoundError(f"{nobody} Did you mean {close[0]}?")
        raise NotFoundError(nobody, "`kinfolk people` lists who is.")

    @contextmanager
    def changing(self) -> Iterator[HouseholdChange]:
        """Make one transaction of the changes inside, then refit and announce them."""
        with self.lock:
            self._change = change = HouseholdChange()
            with self.store.database.transaction():
                yield change
                stop_if_cancelled()
            self.announce(change)

    def announce(self, change: HouseholdChange, refit: bool = True) -> None:
        """Bring what is in memory up to the store, and tell the listeners. Hold the lock."""
        before = self._names
        self._read_people()
        change.forgotten |= before.keys() - self._names.keys()
        try:
            if refit:
                self.erase_classifiers()
                if self._galleries:
                    self._refit()
        except BaseException:  # Whatever else is now stale, nobody who is gone may be named.
            if stale := self._galleries:
                self._adopt(lambda: stale.without(change.forgotten))
            raise
        finally:
            self.changes.tell(change)

    def add(self, name: str, captures: Sequence[Capture], origin: Origin = Origin.ENROLLED) -> str:
        """Enroll a person, or add to one. Returns their id."""
        with side_threads() as submit:
            rows = [submit(partial(gallery_cache.rows_of, c, self.networks)) for c in captures]
            embedded = [(c, each.result()) for c, each in zip(captures, rows, strict=True)]
        with self.changing():
            person_id = self.find(name) or self.store.people.add(clean_name(name))
            self.store.history.record(
                [
                    Step(Action.ENROLLED, person_id, c.modality, self.keep(person_id, c, origin, e))
                    for c, e in embedded
                ]
            )
        return person_id

    def keep(
        self,
        person_id: str,
        capture: Capture,
        origin: Origin,
        embeddings: Vector,
        taught_by: Modality | None = None,
    ) -> int:
        """Store one sample, as part of a change."""
        if origin is not Origin.LEARNED:
            self.lift_rejections(person_id, capture.modality, capture.embedding)
        sample_id = self.store.samples.add(person_id, capture, origin, taught_by)
        self.store.samples.cache(sample_id, self.networks.of(capture.modality).key, embeddings)
        return sample_id

    def lift_rejections(self, person_id: str, modality: Modality, vouched: Vector) -> None:
        """A user's latest word holds: drop the rejections that would rule this sample out."""
        model, rejections = self.networks.of(modality), self.store.samples.rejections
        theirs = [
            stored
            for stored in rejections.all()
            if (stored.rejection.person_id, stored.model) == (person_id, model.key)
        ]
        if theirs:
            own = self.store.samples.embeddings_of(person_id).get(model.key)
            lifted = [
                stored
                for stored in theirs
                if contradicts(vouched, stored.rejection.embedding, own, model.calibration)
            ]
            rejections.lift(lifted)
            if lifted:
                self._change.vouched.add(person_id)

    def rename(self, old: str, new: str) -> None:
        with self.lock:
            person_id = self.require(old)
            if (taken := self.find(new)) not in (None, person_id):
                raise RefusedError(
                    f"{self._names[taken]} is already enrolled. Choose another name."
                )
            self.store.people.rename(person_id, clean_name(new))
            self.announce(HouseholdChange(), refit=False)

    def references(self) -> list[Reference]:
        with self.lock:
            references = gallery_cache.references(self.store, self.networks, self._progress)
            self.people = self.store.people.all()  # A migration may have set samples aside.
            return references

    def rejections(self) -> list[Rejection]:
        return gallery_cache.rejections(self.store, self.networks)

    def _read_people(self) -> None:
        self.people = self.store.people.all()
        self._names: dict[str, str] = {person.id: person.person for person in self.people}

    def _refit(self) -> "Galleries":
        with self.lock:
            kept = read_solutions(self._classifiers_file)
            self._solver.known = {**kept, **self._solver.known}
            galleries = self._adopt(lambda: self.fit(self.references()))
            if self.store.database.writable and self._solver.known != kept:
                write_solutions(self._classifiers_file, self._solver.known)
            return galleries

    def _adopt(self, fit: Callable[[], "Galleries"]) -> "Galleries":
        with self._solver.renewing():
            galleries = fit()
            _ = galleries.enrolled  # Here, or the pipeline's thread would have to fit it.
        self._galleries = galleries
        return galleries
