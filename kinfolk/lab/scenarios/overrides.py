"""The pipeline's parameters, changed from a command line."""

from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from kinfolk.errors import BadInputError
from kinfolk.pipeline.pipeline import PipelineParameters


def overridden(parameters: PipelineParameters, assignment: str) -> PipelineParameters:
    """Take one such as `presence.leave_after_s=10`."""
    key, _, text = (part.strip() for part in assignment.partition("="))
    kinds = dict(_kinds(PipelineParameters))
    if key not in kinds:
        raise BadInputError(f"{key} is not a parameter. They are: {', '.join(kinds)}.")
    parser = TypeAdapter(kinds[key], config=ConfigDict(allow_inf_nan=False))
    try:
        value = parser.validate_python(text)
    except ValidationError as error:
        raise BadInputError(f"--set {key}=VALUE: {error.errors()[0]['msg']}.") from None
    changed: PipelineParameters = _replaced(parameters, key, value)
    return changed


def _kinds(group: type) -> Iterator[tuple[str, Any]]:
    for name, kind in get_type_hints(group).items():
        if isinstance(kind, type) and is_dataclass(kind):
            yield from ((f"{name}.{key}", inner) for key, inner in _kinds(kind))
        else:
            yield name, kind


def _replaced(group: Any, key: str, value: object) -> Any:
    name, _, rest = key.partition(".")
    return replace(group, **{name: _replaced(getattr(group, name), rest, value) if rest else value})
