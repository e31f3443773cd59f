"""Times the Python interface in a fresh process: python library_calls.py PHOTO VIDEO"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

_ROUNDS = 4
_times_s: dict[str, list[float]] = defaultdict(list)


@contextmanager
def _timed(call: str) -> Iterator[None]:
    began_s = time.monotonic()
    yield
    _times_s[call].append(time.monotonic() - began_s)


def _main(photo: str, video: str) -> None:
    with _timed("from kinfolk import Kinfolk"):
        home = __import__("kinfolk").Kinfolk()
    reads = ("people()",), ("status()",), ("identify(photo)", photo), ("identify(video)", video)
    changes = ("enroll(name, photo)", "Ada", photo), ("forget(name)", "Ada")
    for call, *arguments in reads * _ROUNDS + changes * _ROUNDS:
        with _timed(call):
            getattr(home, call.partition("(")[0])(*arguments)
    print(json.dumps(_times_s))


if __name__ == "__main__":
    _main(*sys.argv[1:])
