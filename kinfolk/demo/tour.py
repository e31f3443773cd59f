"""The demo's five scenes. Each says what happened, and fails unless the right thing did."""

import asyncio
import subprocess
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from dbus_fast import Message, MessageType, unpack_variants
from dbus_fast.aio import MessageBus
from scipy import signal

from kinfolk.arbiter.learning.policy import Reason
from kinfolk.demo.cast import CREDITS, MEMBERS, STRANGERS, Actor
from kinfolk.demo.playhouse import DemoError, Playhouse
from kinfolk.demo.studio import ENROLLED_PORTRAITS, Studio, write_recording
from kinfolk.frontends.dbus import NAME, PATH
from kinfolk.lab.degrade import narrow_band
from kinfolk.values import Audio

ADA, BEN = MEMBERS[:2]
VISITOR, NEWSREADER = STRANGERS

_ANSWER_WITHIN_S = 90
_POLL_S = 0.2
_COLD_TAKES = 5


class Tour:
    def __init__(self, house: Playhouse, studio: Studio, say: Callable[[str], None]) -> None:
        self._house, self._studio, self._cast, self._say = house, studio, studio.cast, say

    def give(self) -> None:
        """Its files go into the current folder."""
        self._say(
            "This household is constructed: portraits, animated by a program, with other people's\n"
            "voices and made-up names. The commands, the models and the daemon are the real ones.\n"
            "They run in a temporary home, on a private bus."
        )
        self._enroll()
        self._recognise()
        self._answer()
        self._refuse()
        self._learn()
        self._say(f"\nEverything happened as it should.\n\n{CREDITS}")

    def _enroll(self) -> None:
        self._say("\n1. Ada and Ben enroll, each with five photos and a recording.")
        for actor in ADA, BEN:
            folder = Path(actor.name.lower())
            folder.mkdir()
            self._studio.enrollment(actor, folder)
            self._show("enroll", actor.name, f"{folder.name}/")

    def _recognise(self) -> None:
        self._say("\n2. They are recognised in new photos and recordings. A visitor is not.")
        expected: dict[str, str | None] = {}
        for actor, file in (ADA, "ada"), (BEN, "ben"), (VISITOR, "visitor"):
            cv2.imwrite(f"{file}.jpg", self._cast.portrait(actor, ENROLLED_PORTRAITS))
            write_recording(Path(f"{file}.wav"), self._cast.remark(actor, 0))
            name = actor.name if actor in MEMBERS else None
            expected |= {f"{file}.jpg": name, f"{file}.wav": name}
        for found in self._identify(*expected):
            _expect(found["faces"] or found["voices"], f"Nobody was found in {found['file']}.")
            _expect(found["person"] == expected[found["file"]], f"{found['file']} was misjudged.")

    def _answer(self) -> None:
        self._say("\n3. The daemon watches and hears Ben. Any program can ask it over D-Bus.")
        speech = self._cast.remark(BEN, 1, speech_s=8)
        scene = self._film("hall.mkv", BEN, speech, speech)
        words = "run", "--camera", scene, "--microphone", scene
        self._prompt(*words)
        with self._house.start(*words) as daemon:
            for call in ("WhoIsHere", "s", [""]), ("WhoSpoke", "sd", ["", 60.0]):
                answer = self._await_name(daemon, *call)
                self._tell(f"{NAME}.{call[0]} -> {_named(answer)} in the room {answer['room']}")
                _expect(answer["person"] == BEN.name, f"{call[0]} gave the wrong name.")

    def _refuse(self) -> None:
        self._say(
            "\n4. Ada sits silent while the television talks. Its voice must not become hers."
        )
        news = self._cast.remark(NEWSREADER, 0)
        self._show("replay", self._film("television.mkv", ADA, news, np.zeros_like(news)))
        _expect(not self._learned(), "The television's voice was learned.")
        reasons = {line.get("reason") for line in self._house.ask("history")}
        refused = reasons & {Reason.UNLIKE, Reason.NOT_TALKING}
        _expect(bool(refused), "Neither its likeness nor her lips refused the television.")

    def _learn(self) -> None:
        self._say("\n5. Ada has a cold. Her face is sure, and her lips move: it teaches the voice.")
        # Longer takes of so few words would repeat one another, and only one would be kept.
        takes = [_with_a_cold(self._cast.remark(ADA, 1 + i, 2)) for i in range(_COLD_TAKES)]
        trial = _with_a_cold(self._cast.remark(ADA, 0))
        write_recording(Path("cold.wav"), trial)
        (before,) = self._identify("cold.wav")
        scenes = [self._film(f"cold-{i}.mkv", ADA, take, take) for i, take in enumerate(takes, 1)]
        self._show("replay", *scenes)
        _expect(self._learned() == {(ADA.name, "voice")}, "Ada's changed voice was not learned.")
        (after,) = self._identify("cold.wav")
        surer = before["person"] is None or after["confidence"] > before["confidence"]
        _expect(after["person"] == ADA.name and surer, "The lesson did not help.")

    def _film(self, file: str, actor: Actor, sound: Audio, mouthing: Audio) -> str:
        write_recording(Path(file), sound, self._studio.frames(actor, mouthing, 0))
        return file

    def _learned(self) -> set[tuple[str, str]]:
        samples = self._house.ask("samples")
        return {(s["person"], s["modality"]) for s in samples if s["origin"] == "learned"}

    def _identify(self, *files: str) -> list[dict[str, Any]]:
        self._prompt("identify", *files)
        results = self._house.ask("identify", *files)
        for found in results:
            self._tell(f"{found['file']}: {_named(found)}")
        return results

    def _await_name(
        self, daemon: subprocess.Popen[str], member: str, signature: str, arguments: list[Any]
    ) -> dict[str, Any]:
        deadline = time.monotonic() + _ANSWER_WITHIN_S
        while time.monotonic() < deadline:
            if daemon.poll() is not None:
                raise DemoError(f"The daemon stopped: {daemon.communicate()[1].strip()}")
            call = Message(NAME, PATH, NAME, member, signature=signature, body=arguments)
            for entry in asyncio.run(_entries(self._house.bus_address, call)):
                if entry.get("person"):
                    return entry
            time.sleep(_POLL_S)
        raise DemoError(f"{member} named nobody within {_ANSWER_WITHIN_S} s.")

    def _show(self, *words: str) -> None:
        self._prompt(*words)
        self._tell(self._house.run(*words).strip())

    def _prompt(self, *words: str) -> None:
        self._tell(f"$ kinfolk {' '.join(words)}")

    def _tell(self, text: str) -> None:
        self._say(textwrap.indent(text, "   "))


async def _entries(address: str, call: Message) -> list[dict[str, Any]]:
    """There are none until the daemon has come up."""
    bus = await MessageBus(address).connect()
    reply = await bus.call(call)
    bus.disconnect()
    if reply.message_type is MessageType.ERROR:
        return []
    answer = unpack_variants(reply.body[0])
    return answer if isinstance(answer, list) else [answer]


def _with_a_cold(voice: Audio) -> Audio:
    """Lower, slower and muffled."""
    return narrow_band(signal.resample_poly(voice, 29, 25))


def _named(found: dict[str, Any]) -> str:
    name = found["person"]
    return f"{name} ({found['confidence']:.0%})" if name else "(someone unknown)"


def _expect(happened: object, otherwise: str) -> None:
    if not happened:
        raise DemoError(f"The demo failed. {otherwise}")
