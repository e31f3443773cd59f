"""The household: the one facade that commands and frontends call."""

import difflib
import hashlib
import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kinfolk.arbiter.recognition.rejections import contradicts
from kinfolk.cancellation import stop_if_cancelled
from kinfolk.daemon.review.groups import Groups
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.daemon.sightings import Sightings
from kinfolk.errors import NOT_RUNNING, NotFoundError, RefusedError, UnavailableError
from kinfolk.names import clean_name, name_key
from kinfolk.pipeline.events import Event, Listeners, Topic
from kinfolk.settings import Room, Settings
from kinfolk.store.history import Action, Step
from kinfolk.store.kept import KeptEmbedding
from kinfolk.store.samples import Sample
from kinfolk.store.schema import UNCHECKED_FACES
from kinfolk.store.store import Store
from kinfolk.values import Capture, Clip, Crop, Reference, Rejection, Vector
from kinfolk.words import Modality, Origin

if TYPE_CHECKING:
    from kinfolk.arbiter.recognition.galleries import Galleries
    from kinfolk.daemon.runner import Runner
    from kinfolk.embeddings.interface import Model, Networks
    from kinfolk.sensing.active_speaker.av_offset import AvOffset
    from kinfolk.sensing.perception import Perception

log = logging.getLogger(__name__)

IDLE_REJECTIONS = (
    "Rejections made with another model do not apply with this one (%d of them). Reject those "
    "mistakes again if they return. With the earlier model they apply as before."
)

Tracker = Callable[[Sequence[Sample]], Iterable[Sample]]
"""Passes through the samples that are being embedded again, and may show progress."""


class Household:
    """Networks and galleries load on first use: listing or forgetting people needs no model."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        load_networks: Callable[[], "Networks"],
        track: Tracker = iter,
    ) -> None:
        self.store = store
        self.settings = settings
        self.news = Listeners()
        self.sightings = Sightings()
        self.groups = Groups()
        self.switch = SensorControl(store, self.news)
        self.live: Runner | None = None
        """The live driver, in the daemon."""
        self.lock = threading.RLock()
        """Held from reading the samples to changing them. The pipeline never waits for it."""
        self._load_networks = load_networks
        self._track = track
        self._names: dict[str, str] = {}
        self._read_people()
        self._galleries: Galleries | None = None
        self._told_of_idle_rejections = False
        self._vouched_again: set[str] = set()

    @cached_property
    def networks(self) -> "Networks":
        return self._load_networks()

    @property
    def galleries(self) -> "Galleries":
        return self._galleries or self._refit()

    def require_live(self) -> "Runner":
        if self.live is None:
            raise UnavailableError(*NOT_RUNNING)
        return self.live

    def model(self, modality: Modality) -> "Model[Crop] | Model[Clip]":
        return (
            self.networks.face_embedder
            if modality is Modality.FACE
            else self.networks.voice_embedder
        )

    def names(self) -> Mapping[str, str]:
        """Return each person's name by their id."""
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
    def changing(self) -> Iterator[None]:
        """Make one transaction of the changes inside, then refit and tell the listeners."""
        with self.lock:
            with self.store.database.transaction():
                yield
                stop_if_cancelled()
            self.refresh()
            while self._vouched_again:  # Not sooner: the pipeline's lock comes before the store's.
                self.own_again(self._vouched_again.pop())

    def add(self, name: str, captures: Sequence[Capture], origin: Origin = Origin.ENROLLED) -> str:
        """Enroll a person, or add to one. Returns their id."""
        embedded = [(capture, self.embeddings(capture)) for capture in captures]
        with self.changing():
            person_id = self.find(name) or self.store.people.add(clean_name(name))
            self.store.history.record(
                [
                    Step(Action.ENROLLED, person_id, c.modality, self.keep(person_id, c, origin, e))
                    for c, e in embedded
                ]
            )
        return person_id

    def keep(self, person_id: str, capture: Capture, origin: Origin, embeddings: Vector) -> int:
        """Store one sample, as part of a change."""
        if origin is not Origin.LEARNED:
            self.lift_rejections(person_id, capture.modality, capture.embedding)
        sample_id = self.store.samples.add(person_id, capture, origin)
        self.store.samples.cache(sample_id, self.model(capture.modality).key, embeddings)
        return sample_id

    def lift_rejections(self, person_id: str, modality: Modality, vouched: Vector) -> None:
        """A user's latest word holds: drop the rejections that would rule this sample out."""
        model, rejections = self.model(modality), self.store.samples.rejections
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
                self._vouched_again.add(person_id)

    def own_again(self, person_id: str) -> None:
        """Stop withholding a name from the visits that a user said were not this person."""
        if self.live:
            with self.live.stepping() as arbiter:
                arbiter.own_again(person_id)

    def embeddings(self, capture: Capture, origin: Origin = Origin.ENROLLED) -> Vector:
        """Return a sample's rows. A learned one comes from real conditions, and needs no others."""
        simulated = [] if origin is Origin.LEARNED else self.networks.embed_simulated(capture.media)
        return np.stack([capture.embedding, *simulated])

    def rename(self, old: str, new: str) -> None:
        with self.lock:
            person_id = self.require(old)
            if (taken := self.find(new)) not in (None, person_id):
                raise RefusedError(
                    f"{self._names[taken]} is already enrolled. Choose another name."
                )
            self.store.people.rename(person_id, clean_name(new))
            self._read_people()
            if self.live:
                self.live.republish()
        self.news.tell(Event(Topic.CHANGED))

    def forget(
        self, name: str, rejection_ids: Iterable[int] = (), kept_ids: Iterable[str] = ()
    ) -> None:
        with self.lock:
            try:
                self.store.people.forget(self.require(name), rejection_ids, kept_ids)
            finally:  # They are deleted even if the file could not be written afresh.
                self.refresh()

    def refresh(self) -> None:
        """Bring what is in memory up to the store. An id keeps its name until nothing uses it."""
        before = self._names
        people = self.store.people.all()
        self._names = before | {person.id: person.person for person in people}
        if self._galleries:
            self._refit()
        for gone in before.keys() - {person.id for person in people}:
            if self.live:
                self.live.forget(gone)
            self.sightings.discard(gone)
            self.groups.clear()  # One of them may be that person, on a bad day.
        self._read_people()
        self.news.tell(Event(Topic.CHANGED))

    def references(self) -> list[Reference]:
        """Return every sample's embeddings. Those that another model made are made again."""
        samples = self.store.samples
        keys = {modality: self.model(modality).key for modality in Modality}
        with self.lock:
            if self.store.database.writable and self.store.recall(UNCHECKED_FACES):
                from kinfolk.household.realignment import realign_faces

                realign_faces(self.store, self.networks)
                self.people = self.store.people.all()
            stale = [s for modality, key in keys.items() for s in samples.unembedded(modality, key)]
            if stale and not self.store.database.writable:
                raise RefusedError("Another kinfolk command is busy with this home. Try again.")
            for sample in self._track(stale) if stale else ():
                media = samples.media(sample.id)
                capture = Capture(media, self.networks.embed(media), sample.source)
                rows = self.embeddings(capture, sample.origin)
                samples.cache(sample.id, keys[sample.modality], rows)
            if self.store.database.writable:
                self.embed_kept()
            return [r for modality, key in keys.items() for r in samples.references(modality, key)]

    def embed_kept(self) -> None:
        """Cache the embeddings by which `forget` tells whom a kept group shows."""
        kept = self.store.kept
        with self.lock, self.store.database.transaction():
            cached = {(known.group_id, known.model) for known in kept.embeddings()}
            for group in kept.all():
                for snippet in group.snippets:
                    model = self.model(snippet.modality)
                    if (group.id, model.key) not in cached:
                        vector = self.networks.embed(snippet.media())
                        bar = model.calibration.name_similarity
                        kept.cache(KeptEmbedding(group.id, model.key, bar, vector))

    def rejections(self) -> list[Rejection]:
        """Return those that apply under the present models."""
        keys = {self.model(modality).key for modality in Modality}
        stored = self.store.samples.rejections.all()
        idle = len({s.change_id for s in stored if s.model not in keys})
        if idle and not self._told_of_idle_rejections:
            self._told_of_idle_rejections = True
            log.warning(IDLE_REJECTIONS, idle)
        return [s.rejection for s in stored if s.model in keys]

    def captures(self, person_id: str) -> list[Capture]:
        """Return the samples that a person enrolled or confirmed."""
        samples = self.store.samples
        with self.lock:
            sources = {sample.id: sample.source for sample in samples.all(person_id)}
            return [
                Capture(samples.media(r.sample_id), r.embeddings[0], sources[r.sample_id])
                for r in self.references()
                if r.person_id == person_id and r.origin is not Origin.LEARNED
            ]

    def lend(self, room: Room) -> AbstractContextManager[None]:
        """Keep the daemon's hands off a room's devices for a while."""
        return self.switch.lend(room.name)

    def av_offset(self, room: Room) -> "AvOffset":
        """Return what is known of a room's pair of sensors."""
        from kinfolk.sensing.active_speaker.av_offset import AvOffset

        return AvOffset(self.store.recall(_offset_key(room)) or ())

    def perception(self, room: Room, offset: "AvOffset") -> "Perception":
        """Return fresh senses for a room, with its ignored regions and its camera's rotation."""
        from kinfolk.household.zones import ignored
        from kinfolk.sensing.perception import Perception

        return Perception(self.networks, room.name, offset, ignored(self.store, room), room.rotate)

    def keep_av_offset(self, room: Room, offset: "AvOffset") -> None:
        self.store.remember(_offset_key(room), offset.saved())

    def _read_people(self) -> None:
        self.people = self.store.people.all()
        self._names = {person.id: person.person for person in self.people}

    def _refit(self) -> "Galleries":
        from kinfolk.arbiter.recognition.galleries import Galleries

        with self.lock:
            self._galleries = Galleries.fit(
                self.references(), self.rejections(), self.networks.calibrations
            )
            return self._galleries


def _offset_key(room: Room) -> str:
    """A digest, because a source can hold a password, or a path with somebody's name."""
    from kinfolk.sources.live.addresses import without_login

    pair = [without_login(source or "") for source in (room.camera, room.microphone)]
    return f"clock offset {hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:16]}"
