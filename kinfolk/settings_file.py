"""Reads `config.toml`, and words the mistakes in it."""

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from kinfolk.errors import BadInputError
from kinfolk.settings import Models, Port, Section, Settings

MAX_SETTINGS_BYTES = 1_000_000
_OTHER_NAMES = {
    "host": ("address", "broker", "hostname", "ip", "server", "uri", "url"),
    "username": ("login", "user"),
    "tls": ("ssl",),
    "discovery_prefix": ("prefix", "topic"),
    "recogniser": ("asr", "stt", "uri", "url", "whisper"),
    "camera": ("rtsp", "source", "stream", "url", "video"),
    "microphone": ("audio", "mic", "sound"),
    "ignore": ("mask", "masks", "regions"),
    "occupancy_topic": ("mqtt_topic", "radar", "sensor", "state_topic", "topic"),
    "stranger_picture": ("image", "picture", "snapshot"),
    "rotate": ("angle", "flip", "orientation"),
}
"""What other programs call a key. No likeness of spelling leads from these to it."""


def load_settings(path: Path) -> Settings:
    return parse_settings(read_settings(path), path)


def load_models(path: Path) -> Models:
    """Read `[models]` alone. The rest may name secrets that only the daemon is given."""
    return parse_settings(read_settings(path), path, only="models").models


def read_settings(path: Path) -> str:
    """Return the file's text, which is empty if there is no file."""
    return _read(path) if path.exists() else ""


def parse_settings(text: str, path: Path, *, named: bool = True, only: str = "") -> Settings:
    """A mistake's message gives its place in the file, if the file is to be `named`."""
    try:
        written = {key: value for key, value in tomllib.loads(text).items() if only in ("", key)}
        keys = _resolved(written, partial(_secret, path.parent))
        return Settings.model_validate(keys, context=path.parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInputError(f"{path} is not valid TOML: {error}.{_hint(error, text)}") from error
    except ValidationError as error:
        # Values stay out of the message, because one may be a password.
        found = [
            (e["loc"] if named else e["loc"][-1:], e["type"], e["msg"]) for e in error.errors()
        ]
        mistakes = dict.fromkeys(_explain(*mistake) for mistake in found[:5])
        if named:
            raise BadInputError(f"{path}: {' '.join(mistakes)}") from None
        raise BadInputError(" ".join(m[0].upper() + m[1:] for m in mistakes)) from None


def _read(path: Path) -> str:
    try:
        if path.is_fifo():  # Opening it would wait for ever.
            raise BadInputError(f"{path} is a pipe, not a file.")
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > MAX_SETTINGS_BYTES:
        raise BadInputError(f"{path} is larger than {MAX_SETTINGS_BYTES:,} bytes.")
    return text


def secrets_in(path: Path) -> list[tuple[str, str]]:
    """Return where a file that loads keeps its secrets: `env` or `file`, and the name."""
    found: list[tuple[str, str]] = []
    _resolved(
        tomllib.loads(read_settings(path)), lambda kind, name, key: found.append((kind, name))
    )
    return found


def _resolved(value: object, fetch: Callable[[str, str, str], object], key: str = "") -> object:
    """Put in the secrets that are written as `{ env = "NAME" }` or `{ file = "PATH" }`."""
    if isinstance(value, list):
        return [_resolved(item, fetch, key) for item in value]
    if not isinstance(value, dict):
        return value
    match list(value.items()):
        case [("env" | "file" as kind, str(name))] if "." in key:
            return fetch(kind, name, key)
    return {k: _resolved(v, fetch, f"{key}.{k}".lstrip(".")) for k, v in value.items()}


def _secret(folder: Path, kind: str, name: str, key: str) -> str:
    if kind == "file":
        return _read(folder / os.path.expanduser(name)).rstrip("\n")  # noqa: PTH111 - never raises
    if name not in os.environ:
        raise BadInputError(f"{key} names the variable {name}, which is not set.")
    return os.environ[name]


def _hint(error: Exception, text: str) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if "\N{NO-BREAK SPACE}" in line:
        return " That line has a non-breaking space, as web pages do. Type its spaces again."
    if re.match(r"\s*\[\[\s*rooms", line) and re.search(r"(?m)^\s*rooms\s*=", text):
        return " Remove the line rooms = [], which says that there are none."
    if re.match(r"Invalid value|Expected newline", str(error)):
        return _how_to_write(line.partition("=")[0].strip().rpartition(".")[2])
    if re.match(r"Unescaped|Invalid hex", str(error)):
        return " Text with a backslash goes in single quotes."
    return ""


def _how_to_write(key: str) -> str:
    kinds = {field.annotation for path, field in _fields(Settings) if path.split(".")[-1] == key}
    if bool in kinds:
        return f" Write {key} = true or {key} = false, in small letters."
    if kinds & {int, float, Port | None}:
        return f" Write {key} as a plain number, with no unit and with a point for decimals."
    if key == "ignore":
        return " Write it as [[x, y, width, height], ...], with fractions such as 0.5."
    return ' Text goes in straight quotes, as in name = "hall".'


def _explain(location: Sequence[str | int], kind: str, message: str) -> str:
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in location).lstrip(".")
    if key == "rooms" and kind == "tuple_type":
        return "Each room goes under a heading [[rooms]], with two brackets."
    if kind in ("string_type", "path_type"):
        return f'{key}: put the value in quotes, as in {location[-1]} = "...".'
    if "ignore" in location and kind in ("tuple_type", "missing", "too_long"):
        return f"{key.partition('.')[0]}.ignore: write it as [[x, y, width, height], ...]."
    if kind != "extra_forbidden":
        cause = message.removeprefix("Value error, ").replace("tuple", "list").rstrip(".")
        return f"{key}: {cause}." if key else f"{cause}."
    typed = ".".join(part for part in location if isinstance(part, str))
    nearest = max(dict(_fields(Settings)), key=lambda valid: _likeness(typed, valid))
    return f"{key} is not a setting. The nearest is {nearest}."


def _likeness(typed: str, valid: str) -> float:
    """Weigh the last part most, so that a key under the wrong heading finds its place."""
    heading, _, key = typed.lower().rpartition(".")
    valid_heading, _, valid_key = valid.rpartition(".")
    last = difflib.SequenceMatcher(None, key, valid_key).ratio()
    if key in _OTHER_NAMES.get(valid_key, ()):
        last = 1.0
    # With no likeness to speak of, the heading is the best guide.
    weight = 2 if last > 0.6 else 0.1
    return weight * last + difflib.SequenceMatcher(None, heading, valid_heading).ratio()


def _fields(section: type[Section]) -> Iterator[tuple[str, FieldInfo]]:
    """Give every setting under its dotted key."""
    for name, field in section.model_fields.items():
        yield name, field
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                yield from ((f"{name}.{key}", inner) for key, inner in _fields(kind))
