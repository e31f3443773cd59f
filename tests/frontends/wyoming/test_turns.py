"""An enrollment by satellite: what it promises, and how a turn and the whole of it end."""

import asyncio
import os
import re
import subprocess
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
from wyoming.client import AsyncTcpClient

from kinfolk.cli.sitting_view import View
from kinfolk.frontends.operations import satellites
from tests.support.samples import speech
from tests.support.satellite import Recogniser, command
from tests.support.servers import wait_for
from tests.support.whole_home import THIRD, proxied, running


async def stream_until_answered(port, audio):
    """As Home Assistant does for a recogniser that finds the end of speech itself."""
    async with AsyncTcpClient("127.0.0.1", port) as client:
        answer = asyncio.create_task(client.read_event())
        for event in command(audio)[:-1]:
            await client.write_event(event)
        silence = command(np.zeros(1024))[2]
        for _ in range(300):  # 19 s, which is less than any limit on a stream's length.
            await client.write_event(silence)
            if (await asyncio.wait([answer], timeout=0.064))[0]:
                return answer.result().data["text"]
    return None


def test_a_stream_that_nobody_else_ends_is_answered_once_the_speaker_stops(tmp_path, networks):
    kitchen, port = proxied("kitchen")
    with (
        Recogniser() as recogniser,
        running(tmp_path, kitchen + recogniser.settings, networks) as opened,
        closing(satellites.enroll(opened, THIRD, "kitchen")) as items,
    ):
        next(items)
        assert asyncio.run(stream_until_answered(port, speech(THIRD, seconds=5))) == ""
        wait_for(lambda: next(items).speech_s > 3)
        assert asyncio.run(stream_until_answered(port, np.zeros(9 * 16_000))) == ""
    assert not recogniser.heard


def test_the_docs_name_the_key_that_stops_an_enrollment():
    page = (Path(__file__).parents[3] / "docs/home-assistant.md").read_text()
    key = re.search(r"(\w+) keeps what there is", page)[1]
    keyboard, typed = os.pipe()
    with open(keyboard), open(typed, "w", buffering=1) as typing:  # noqa: PTH123
        print(key.replace("Enter", ""), file=typing)
        assert View(print, keyboard).wants_to_stop()


@pytest.mark.parametrize("words", [(), ("--no-satellite",)], ids=["satellite", "microphone"])
def test_no_pictures_are_promised_in_a_room_with_no_camera(kinfolk, words):
    kitchen, _ = proxied("kitchen", microphone="unplugged.wav")
    kinfolk.configure(f'{kitchen}[wyoming]\nrecogniser = "tcp://127.0.0.1:1"')
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with kinfolk.spawn("enroll", THIRD, "--room", "kitchen", *words, **pipes) as process:
        consent = " ".join("".join(takewhile(str.strip, process.stderr)).split())
        process.kill()
    assert "your voice" in consent
    assert "pictures" not in consent
