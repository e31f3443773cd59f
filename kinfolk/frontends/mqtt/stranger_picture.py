"""The face of the latest stranger, for those who have turned it on."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from math import inf

from kinfolk.clock import now_s
from kinfolk.daemon import questions
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.errors import KinfolkError
from kinfolk.frontends.mqtt.entities import PICTURE, STRANGER
from kinfolk.frontends.threads import in_thread
from kinfolk.words import Modality

SHOWN_FOR_S = 600.0
"""Time for a phone to fetch it. Raising it leaves a visitor's face in Home Assistant longer."""
CHECK_EVERY_S = 1.0
MAX_WAITING = 100


class StrangerPicture:
    """Puts a picture before each notice, and takes it back with an empty message."""

    def __init__(
        self, runner: Runner, post: Callable[[str, Mapping[str, object] | bytes], None]
    ) -> None:
        """`post` queues a message for the entity with that key."""
        self._runner, self._post = runner, post
        self._home = OpenHome(runner.household, runner.control, runner)
        self._notices = asyncio.Queue[Mapping[str, object]](MAX_WAITING)
        self._card: str | None = None
        self._until_s = -inf
        self._pauses = 0
        self._members: set[str] = set()

    def announce(self, notice: Mapping[str, object]) -> None:
        with suppress(asyncio.QueueFull):
            self._notices.put_nowait(notice)

    async def run(self) -> None:
        self._post(PICTURE, b"")  # One from before an outage or a restart may be showing.
        while True:
            try:
                async with asyncio.timeout(CHECK_EVERY_S if self._card else None):
                    notice = await self._notices.get()
            except TimeoutError:
                if not (self._may_stay() and await self._face()):
                    self._card = None
                    self._post(PICTURE, b"")
            else:
                await self._show(notice)

    async def _show(self, notice: Mapping[str, object]) -> None:
        """With no face it is emptied, or the notice would come with the stranger before."""
        self._card = str(notice["card"]) if notice["card"] else None
        self._until_s = now_s() + SHOWN_FOR_S
        self._pauses, self._members = self._runner.control.pauses, set(self._names())
        face = await self._face()
        self._post(PICTURE, face if self._may_stay() else b"")
        self._post(STRANGER, notice)

    def _may_stay(self) -> bool:
        """The stranger may have been a member whom Kinfolk missed, so any `forget` ends it."""
        control = self._runner.control
        unpaused = not control.paused and control.pauses == self._pauses
        return unpaused and now_s() < self._until_s and self._members <= self._names().keys()

    def _names(self) -> Mapping[str, str]:
        return self._runner.household.names()

    async def _face(self) -> bytes:
        """Return the card's first face as a JPEG, or nothing once the card has been answered."""
        if self._card:
            with suppress(KinfolkError):
                first = await in_thread(partial(questions.snippet, self._home, self._card, 1))
                if first.modality is Modality.FACE:
                    return first.contents
        return b""
