"""What the household can be asked to do. Commands call it directly, or through the control API."""

import importlib
import importlib.util
import inspect
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic_core import ErrorDetails, to_jsonable_python

from kinfolk.cancellation import stop_if_cancelled
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import BadInputError, DeniedError, NotFoundError
from kinfolk.files import MediaFile

Function = TypeVar("Function", bound=Callable[..., object])

_PACKAGE = "kinfolk.frontends.operations"
_SUPPLIED = ("home", "household", "files", "caller")
_operations: dict[str, "Operation"] = {}


class Right(IntEnum):
    NONE = 0
    ASK = 1
    """Who is here, and who is enrolled."""
    MANAGE = 2
    OWN = 3
    """Root, or the account that the daemon runs as."""


@dataclass(frozen=True)
class Blob:
    """A result that is sent as it is, not as JSON."""

    content_type: str
    contents: bytes


@dataclass(frozen=True)
class Operation:
    function: Callable[..., object]
    right: Right
    writes: bool

    @property
    def streams(self) -> bool:
        return inspect.isgeneratorfunction(self.function)

    def run(
        self,
        home: OpenHome,
        caller: Right,
        arguments: Mapping[str, object],
        files: Iterable[MediaFile] = (),
    ) -> Any:
        """Return the result as plain JSON values or a Blob, or a generator of such values."""
        if caller < self.right:
            group = "kinfolk" if self.right is Right.ASK else "kinfolk-admin"
            raise DeniedError(f"Only root and members of the group {group} may do that.")
        try:
            checked = dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            raise BadInputError("; ".join(map(_worded, error.errors()))) from None
        stop_if_cancelled()
        supplied = zip(
            _SUPPLIED, (home, home.household, _until_cancelled(files), caller), strict=True
        )
        result = self.function(**checked, **{k: v for k, v in supplied if k in self._parameters})
        return _each_plain(result) if isinstance(result, Generator) else _plain(result)

    def call(
        self,
        home: OpenHome,
        caller: Right,
        arguments: Mapping[str, object],
        files: Iterable[MediaFile] = (),
    ) -> Any:
        """Return what a client of the control API would get, which for a Blob is its bytes."""
        result = self.run(home, caller, arguments, files)
        return result.contents if isinstance(result, Blob) else result

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (
                parameter.annotation,
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for name, parameter in self._parameters.items()
            if name not in _SUPPLIED
        }
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return create_model("Arguments", __config__=config, **fields)


def operation(right: Right, *, writes: bool = True) -> Callable[[Function], Function]:
    """Offer a function in `operations/MODULE.py` under the name `MODULE.FUNCTION`.

    Parameters called `home`, `household`, `files` (each valid until the next is taken) and `caller`
    are supplied; the others come from JSON. A generator is streamed, and is closed when its client
    has gone. That is noticed between items, so it yields None while it has nothing to say.
    Other work ends at its next `stop_if_cancelled`.
    One that never `writes` can run while another command holds the home.
    """

    def offer(function: Function) -> Function:
        name = f"{function.__module__.removeprefix(f'{_PACKAGE}.')}.{function.__name__}"
        _operations[name] = Operation(function, right, writes)
        return function

    return offer


def find_operation(name: str) -> Operation:
    module = name.partition(".")[0]
    if module.isidentifier() and importlib.util.find_spec(f"{_PACKAGE}.{module}"):
        importlib.import_module(f"{_PACKAGE}.{module}")
    if name not in _operations:
        raise NotFoundError(f"There is no operation {name!r}. Is the daemon an older version?")
    return _operations[name]


def _worded(mistake: ErrorDetails) -> str:
    """A check of our own, such as a region's, has words for users. The others are for programs."""
    if mistake["type"] == "value_error":
        words = str(mistake["ctx"]["error"])
        return f"{words[:1].upper()}{words[1:]}."
    return f"{'.'.join(map(str, mistake['loc']))}: {mistake['msg']}"


def _until_cancelled(files: Iterable[MediaFile]) -> Iterator[MediaFile]:
    for file in files:
        stop_if_cancelled()
        yield file


def _plain(value: object) -> Any:
    return value if isinstance(value, Blob) else to_jsonable_python(value, fallback=_listed)


def _listed(value: np.ndarray[Any, Any] | np.generic) -> object:
    return value.tolist()


def _each_plain(values: Generator[object]) -> Generator[Any]:
    with closing(values):
        for value in values:
            yield _plain(value)
