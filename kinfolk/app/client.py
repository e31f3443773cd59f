"""How a command reaches the household: through the daemon if one runs, or else by itself."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinfolk.app.notices import note
from kinfolk.app.remote import Remote
from kinfolk.daemon.pause_lock import holding_pause
from kinfolk.errors import UnavailableError
from kinfolk.files import MediaFile
from kinfolk.home import Home, uses_system_service
from kinfolk.library_mode import is_library

if TYPE_CHECKING:
    from kinfolk.daemon.open_home import OpenHome
    from kinfolk.offline.snapshot import Snapshot

_GLANCES = "people.everyone", "gallery.revision", "status.report"
"""A program asks these often, and holding a home begins with a check of its whole store."""


class Client:
    """Holds the home only while an operation runs. Results are plain JSON values, or bytes."""

    def __init__(self, models: Path | None = None, home: Home | None = None) -> None:
        self._home = home or Home.find()
        self._models = models
        self._open: OpenHome | None = None

    def call(self, name: str, /, files: Iterable[MediaFile] | None = None, **arguments: Any) -> Any:
        with self._reach(name) as target:
            if isinstance(target, Remote):
                return target.call(name, arguments, files)
            from kinfolk.frontends.operation import Right, find_operation

            return find_operation(name).call(target, Right.OWN, arguments, files or ())

    def stream(self, name: str, /, **arguments: Any) -> Generator[Any]:
        """Close the generator to end the operation. Calls may be made between its items."""
        with self._reach(name) as target:
            if isinstance(target, Remote):
                yield from target.stream(name, arguments)
            else:
                from kinfolk.frontends.operation import Right, find_operation

                yield from find_operation(name).run(target, Right.OWN, arguments)

    def pause(self, seconds: float) -> Any:
        if remote := Remote.dial(self._home):
            return remote.call("presence.pause", {"seconds": seconds})
        with ExitStack() as waiting:
            # With no daemon, a sitting holds the home, and only this lock makes it give way.
            with suppress(OSError):  # The call says what is wrong with such a home.
                waiting.enter_context(holding_pause(self._home.pause_lock))
            self.call("presence.pause", seconds=seconds)
        return self.call("presence.status")

    def snapshot(self, earlier: "Snapshot | None" = None) -> "Snapshot":
        """Return a copy of the gallery, to recognise with here: `earlier`, if it is still true."""
        from kinfolk.app import wiring
        from kinfolk.offline.snapshot import Snapshot
        from kinfolk.settings_file import load_models

        networks = wiring.networks(self._home, load_models(self._home.settings_file), self._models)
        is_alike = earlier and earlier.networks is networks
        if earlier and is_alike and earlier.revision == self.call("gallery.revision"):
            return earlier
        snapshot = Snapshot.read(self.call("gallery.copy"), networks)
        if not snapshot.names:
            note("Nobody is enrolled, so everyone is unknown. Start with: kinfolk enroll NAME")
        return snapshot

    @contextmanager
    def _reach(self, name: str) -> Iterator["Remote | OpenHome"]:
        if self._open is not None:
            yield self._open
        elif remote := Remote.dial(self._home):
            with closing(remote):
                yield remote
        elif uses_system_service() and not self._home.is_apart:
            # Its household is the real one: `forget` must not quietly act on another.
            raise UnavailableError(
                "Kinfolk's system service is not running.", "Run: sudo systemctl start kinfolk"
            )
        else:
            from kinfolk.app import wiring
            from kinfolk.frontends.operation import find_operation

            writes = find_operation(name).writes
            glance = is_library() and name in _GLANCES
            with wiring.open_home(self._home, self._models, writes=writes, glance=glance) as target:
                self._open = None if isinstance(target, Remote) else target
                try:
                    yield target
                finally:
                    self._open = None
