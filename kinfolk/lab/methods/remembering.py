"""Work that methods share is done once, but counts in the time of each one that uses it."""

import time
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Subject = TypeVar("Subject")
Rest = ParamSpec("Rest")
Result = TypeVar("Result")

_spared_s = 0.0


def cpu_s() -> float:
    """Return the processor time that would have passed if nothing were remembered."""
    return time.process_time() + _spared_s


def remembered(
    work: Callable[Concatenate[Subject, Rest], Result],
) -> Callable[Concatenate[Subject, Rest], Result]:
    """Keep each result for as long as the first argument lives."""
    known: WeakKeyDictionary[Any, dict[Hashable, tuple[Result, float]]] = WeakKeyDictionary()

    def recall(subject: Subject, /, *args: Rest.args, **kwargs: Rest.kwargs) -> Result:
        global _spared_s
        results, key = known.setdefault(subject, {}), (args, *kwargs.items())
        if key in results:
            _spared_s += results[key][1]
        else:
            began_s = cpu_s()
            results[key] = work(subject, *args, **kwargs), cpu_s() - began_s
        return results[key][0]

    return recall
