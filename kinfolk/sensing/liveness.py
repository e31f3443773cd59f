"""Telling a person from a picture of one."""

from kinfolk.sensing.glimpses import Glimpse


class Liveness:
    alive = True

    def interrupt(self) -> None: ...

    def see(self, glimpse: Glimpse) -> None: ...
