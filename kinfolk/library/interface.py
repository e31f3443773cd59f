"""A household for Python programs. Each call is one of the command line's operations."""

import logging
import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from kinfolk.app.client import Client
from kinfolk.app.following import follow_daemon
from kinfolk.app.remote import DaemonGoneError, Remote
from kinfolk.cancellation import cancellable
from kinfolk.clock import now_s
from kinfolk.daemon.status.report import Status
from kinfolk.errors import BadInputError, LookalikeError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.home import Home
from kinfolk.library.media import Media, as_files
from kinfolk.library.results import PauseState, PresenceEvent, SpeechEvent
from kinfolk.library_mode import as_library
from kinfolk.pipeline.events import Presence
from kinfolk.results import Enrolled, Identification, IdentifiedFace, NamedVoice, Person

if TYPE_CHECKING:
    from kinfolk.offline.snapshot import Snapshot

Shape = TypeVar("Shape")
Named = TypeVar("Named", Identification, IdentifiedFace, NamedVoice)

# Or Python itself would print a warning where the program has set up no logging.
logging.getLogger("kinfolk").addHandler(logging.NullHandler())


class Kinfolk:
    """A household, through its daemon if one runs. Any thread may use it.

    `home` is a folder such as KINFOLK_HOME names, and `models` one such as KINFOLK_MODELS names.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        models: str | os.PathLike[str] | None = None,
    ) -> None:
        self._home = Home.find() if home is None else Home.apart(Path(home))
        self._models = None if models is None else Path(models).expanduser().absolute()
        self._snapshot: Snapshot | None = None
        self._fitting = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every `events`, cancel the calls under way, and let go of the gallery."""
        self._is_closed, self._snapshot = True, None

    def enroll(self, name: str, *media: Media, twin: bool = False) -> Enrolled:
        """Enroll a person, or add to one. What could not be used is in the result's `problems`.

        Raises BadInputError if that is all of it, and LookalikeError for somebody who is taken
        for another member, unless they are that member's `twin`.
        """
        if not (isinstance(name, str) and media):
            raise BadInputError("Give a name, and then at least one photo, recording or video.")
        twin = _argument(bool, "twin", twin)
        with self._client() as client:
            files = as_files(media)
            try:
                answer = client.call("enrolling.enroll", files, name=name, twin=twin)
            except LookalikeError as error:
                hint = error.terminal_hint.replace("--twin", "twin=True")
                raise LookalikeError(error.plain, hint) from None
        enrolled = _as(Enrolled, answer)
        # A good file adds nothing if it was enrolled before.
        has_good_file = enrolled.id is not None and len(enrolled.problems) < len(files)
        if enrolled.problems and not (enrolled.faces or enrolled.voices or has_good_file):
            raise BadInputError("\n".join(problem.error for problem in enrolled.problems))
        return enrolled

    def identify(self, media: Media) -> Identification:
        """Name the faces and voices in one photo, recording or video. Learns nothing."""
        with self._client() as client:
            file, *others = as_files([media])
            if others:
                raise BadInputError(f"{media!s} holds several files. Give it to identify_all.")
            found = self._identify(client, file)
        return _still_enrolled([found], self.people())[0]

    def identify_all(self, *media: Media) -> list[Identification]:
        """The same for several, or for folders. A bad file raises nothing, but has an `error`."""
        found = []
        with self._client() as client:
            files = as_files(media)
            self._gallery(client)  # A mistake in the settings is no file's fault.
            for file in files:
                try:
                    found.append(self._identify(client, file))
                except BadInputError as error:
                    found.append(Identification(file.name, None, 0.0, False, [], [], str(error)))
        return _still_enrolled(found, self.people())

    def people(self) -> list[Person]:
        """Who is enrolled."""
        return _as(list[Person], self._ask("people.everyone"))

    def forget(self, name: str) -> Person:
        """Erase a person for good, and return what was held of them."""
        with self._client() as client:
            person = _as(Person, client.call("people.one", name=_argument(str, "name", name)))
            client.call("people.forget", name=person.person)
        with self._fitting:
            self._snapshot = None
        return person

    def who(self, room: str = "") -> list[Presence]:
        """Who is here. With no daemon nobody can tell, so it raises UnavailableError."""
        room = _argument(str, "room", room)
        with self._client():
            present = Remote.require(self._home).call("presence.who", {"room": room})
        return _as(list[Presence], present)

    def events(
        self, room: str = "", *, for_s: float = inf
    ) -> Generator[PresenceEvent | SpeechEvent, None, None]:
        """Yield who is present, then each arrival, utterance and departure, for `for_s` seconds.

        While no daemon runs it waits for one. When the daemon stops, everyone leaves.
        """
        room, until_s = _argument(str, "room", room), now_s() + _argument(float, "for_s", for_s)

        def is_over() -> bool:
            return self._is_closed or now_s() >= until_s

        with closing(follow_daemon(self._home, room, occupancy=False)) as rows:
            while not is_over():
                try:
                    with as_library(), cancellable(is_over):
                        row = next(rows)
                except RefusedError:
                    if is_over():
                        return
                    raise
                yield _as(SpeechEvent, row) if row["event"] == "spoke" else _as(PresenceEvent, row)

    def pause(self, seconds: float = 0) -> PauseState:
        """Close the sensors for a time or, with 0, until `resume`. It outlasts a restart."""
        with self._client() as client:
            return _as(PauseState, client.pause(_argument(float, "seconds", seconds)))

    def resume(self) -> PauseState:
        """End a pause."""
        with self._client() as client:
            return _as(PauseState, client.call("presence.resume"))

    def status(self) -> Status:
        """How well each room works, and what would help."""
        return _as(Status, self._ask("status.report"))

    @contextmanager
    def _client(self) -> Iterator[Client]:
        if self._is_closed:
            raise RefusedError("This Kinfolk has been closed. Make another.")
        with as_library(), cancellable(lambda: self._is_closed):
            yield Client(self._models, self._home)

    def _ask(self, name: str) -> Any:
        with self._client() as client:
            return _again_if_gone(lambda: client.call(name))

    def _gallery(self, client: Client) -> "Snapshot":
        with self._fitting:
            self._snapshot = snapshot = _again_if_gone(lambda: client.snapshot(self._snapshot))
            return snapshot

    def _identify(self, client: Client, file: MediaFile) -> Identification:
        from kinfolk.offline.identify import identify_file

        return identify_file(file, self._gallery(client))


def _again_if_gone(query: Callable[[], Shape]) -> Shape:
    """A query that a stopping daemon left unanswered is answered from the store."""
    try:
        return query()
    except DaemonGoneError:
        return query()


def _still_enrolled(found: list[Identification], people: list[Person]) -> list[Identification]:
    """Somebody may have been forgotten while a long video was read."""
    names = {None, *(person.person for person in people)}

    def checked(named: Named) -> Named:
        return (
            named
            if named.person in names
            else replace(named, person=None, confidence=0.0, sure=False)
        )

    return [
        replace(
            checked(each), faces=[*map(checked, each.faces)], voices=[*map(checked, each.voices)]
        )
        for each in found
    ]


def _argument(kind: type[Shape], name: str, given: object) -> Shape:
    """Only plain values can be sent to a daemon, and a NumPy number is not one."""
    try:
        return _as(kind, given)
    except ValidationError as error:
        raise BadInputError(f"{name} must be a {kind.__name__}, not {given!r:.60}.") from error


def _as(kind: type[Shape], plain: object) -> Shape:
    result: Shape = _adapter(kind).validate_python(plain)  # type: ignore[arg-type]
    return result


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
