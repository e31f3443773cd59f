"""SIGKILL at random moments of the real commands. Forking spares each round the loading.

It runs in a process of its own, because a fork would inherit the locks of other tests' threads.
"""

import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from kinfolk.store.store import Store
from tests.support import samples
from tests.support.command import Kinfolk


def contents(path):
    """Open the store as the next command would, check that it is whole, and say what it holds."""
    store = Store(path)
    with closing(store.database):
        rows = store.database.rows
        assert rows("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
        assert rows("SELECT * FROM pragma_foreign_key_check") == []
        embedded = {row["sample_id"] for row in rows("SELECT sample_id FROM embeddings")}
        stored = store.samples.all()
        assert {sample.id for sample in stored} == embedded
        return (
            [person.person for person in store.people.all()],
            [(s.person, s.origin, store.samples.contents(s.id)) for s in stored],
            [len(change.steps) for change in store.history.changes()],
        )


def run_and_kill(kinfolk, words, wait_s, from_first_write):
    """Return whether the command had already succeeded, and whether it was in a transaction."""
    journal = kinfolk.home.store_file.with_name("household.db-journal")
    if not (pid := os.fork()):
        try:
            os._exit(kinfolk(*words, status=None).status)
        finally:
            os._exit(1)
    while from_first_write and not journal.exists():
        if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            break
        time.sleep(0.001)
    time.sleep(wait_s)
    os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status == 0, journal.exists()


def kill_repeatedly(tmp_path, kills):
    kinfolk = Kinfolk(tmp_path / "home")
    kinfolk("enroll", "Ada", *samples.enrollment("Ada").glob("*.jpg"))
    kinfolk("enroll", "Ben", samples.photo("Ben"), samples.recording("Ben"))
    store = kinfolk.home.store_file
    start, before = shutil.copy(store, tmp_path / "start.db"), contents(store)
    commands = []
    for words in (
        ("enroll", "Cleo", samples.photo("Cleo"), samples.recording("Cleo")),
        ("replay", *(samples.video("Ada", take) for take in range(5))),
        ("forget", "Ben", "--yes"),
    ):
        began_s = time.monotonic()
        kinfolk(*words)
        commands.append((words, time.monotonic() - began_s, contents(store)))
        assert commands[-1][-1] != before
        shutil.copy(start, store)

    rng, seen = random.Random(0), Counter()
    while seen["killed"] < kills or not seen["mid_transaction"]:
        assert seen["rounds"] < 10 * kills, seen
        words, takes_s, after = commands[seen["rounds"] % 3]
        # Most of a command's time goes on the networks, so most kills aim at the writing.
        aimed = rng.random() < 0.75
        wait_s = rng.expovariate(1 / 0.02) if aimed else rng.uniform(0, 1.2 * takes_s)
        acknowledged, mid_transaction = run_and_kill(kinfolk, words, wait_s, aimed)
        now = contents(store)
        assert now == after if acknowledged else now in (before, after)
        if "Ben" not in now[0]:
            assert b"Ben-0" not in store.read_bytes()
        seen.update(rounds=1, killed=not acknowledged, mid_transaction=mid_transaction)
        store.with_name("household.db-journal").unlink(missing_ok=True)
        shutil.copy(start, store)
    print(dict(seen))


if __name__ == "__main__":
    kill_repeatedly(Path(sys.argv[1]), int(sys.argv[2]))
