"""Opening a file or a stream in the same way on every supported PyAV."""

from typing import Any

import av
from av.container import InputContainer

_ANY_METADATA = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Before PyAV 19, a title that is not UTF-8 is an error without this. From 19 on, this is one."""


def open_container(source: Any, **arguments: Any) -> InputContainer:
    """Take the arguments of `av.open`."""
    arguments |= _ANY_METADATA
    container: InputContainer = av.open(source, "r", **arguments)
    return container
