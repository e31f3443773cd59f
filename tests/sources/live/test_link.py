import os
import socket

import pytest

from kinfolk import clock
from kinfolk.sources.live.child import memory_file
from kinfolk.sources.live.children import link
from kinfolk.sources.live.children.pace import Attention


@pytest.mark.parametrize(
    ("attention", "picture_bytes", "bunches"),
    [
        (Attention.WATCH, 100, [1] * 13),
        (Attention.FOLLOW, 100, [1, 6, 6]),
        (Attention.FOLLOW, 3_000_000, [1] * 13),
    ],
    ids=["awaited", "followed", "large"],
)
def test_pictures_go_in_bunches_only_when_small_and_not_awaited(
    monkeypatch, attention, picture_bytes, bunches
):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs, memory_file() as memory:
        memory.truncate(link.MEMORY_BYTES)
        memory.write(bytes([attention]))
        ours.setblocking(False)
        parent, taken = link.Parent(theirs, memory.fileno()), []
        for number in range(13):
            monkeypatch.setattr(clock, "now_s", lambda at_s=number / 25: at_s)
            parent.send_picture([memoryview(bytes([number]) * picture_bytes)])
            try:
                pictures = link.unpack(ours.recv(link.MAX_PACKET_BYTES))[0]["pictures"]
            except BlockingIOError:
                continue
            starts = [link.FIRST_SLOT_BYTE + p["slot"] * link.SLOT_BYTES for p in pictures]
            taken.append([os.pread(memory.fileno(), 1, start)[0] for start in starts])
            ours.send(link.TAKEN)
    assert list(map(len, taken)) == bunches
    assert [number for bunch in taken for number in bunch] == list(range(13))


@pytest.mark.parametrize(("due_in_s", "chunk_ms"), [(-1, 60), (0.11, 120), (60, 200)])
def test_sound_is_gathered_until_the_pipeline_needs_it(due_in_s, chunk_ms, monkeypatch):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs, memory_file() as memory:
        os.pwrite(memory.fileno(), link.SOUND_DUE.pack(due_in_s), link.SOUND_DUE_BYTE)
        parent = link.Parent(theirs, memory.fileno())
        for number in range(1, 11):
            monkeypatch.setattr(clock, "now_s", lambda at_s=number * 0.02: at_s)
            parent.send_sound(bytes(640), 16_000, 2, 1)
        assert len(link.unpack(ours.recv(link.MAX_PACKET_BYTES))[1]) == 32 * chunk_ms
