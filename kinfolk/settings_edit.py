"""Changes the text of `config.toml`, and leaves its comments and the rest of it as they are."""

import re
import secrets
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import AoT

Keys = Mapping[str, object]
"""New values. None takes a key out."""
_COMMENT = re.compile(r"^[ \t]*(#.*)", re.MULTILINE)


class Draft:
    """Rooms are given by their places in the file, from 0."""

    def __init__(self, text: str) -> None:
        self._comments = _COMMENT.findall(text)
        # Or a new key would be joined to a last line that has no end.
        self._document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")

    @property
    def text(self) -> str:
        """A comment inside a value that has been replaced goes to the end."""
        text = self._document.as_string()
        kept = set(_COMMENT.findall(text))
        return text + "".join(f"{line}\n" for line in self._comments if line not in kept)

    def written(self, place: int, key: str) -> object:
        """Return a room's key as it is written: a secret that is kept elsewhere stays there."""
        return self._document.unwrap()["rooms"][place].get(key)

    def set(self, section: str, keys: Keys) -> None:
        if section in self._document:
            _update(self._document[section], keys)
        elif filled := _filled(keys):
            self._document[section] = filled

    def set_room(self, place: int, keys: Keys) -> None:
        _update(self._rooms[place], keys)

    def add_room(self, keys: Keys) -> None:
        if not self._document.get("rooms"):
            self._document.pop("rooms", None)
            self._document["rooms"] = tomlkit.aot()
        table = tomlkit.table() if isinstance(self._rooms, AoT) else tomlkit.inline_table()
        _update(table, keys)
        self._rooms.append(table)

    def remove_room(self, place: int) -> None:
        if isinstance(self._rooms, AoT):
            # A table holds the comments up to the next heading, so only its own lines may go.
            table, mark = self._rooms[place], secrets.token_hex()
            _update(table, dict.fromkeys(table))
            table.comment(mark)
            self._document = tomlkit.parse(re.sub(rf"(?m)^.*{mark}.*\n", "", self.text))
        else:
            del self._rooms[place]
        if "rooms" not in self._document:  # Which would bring the default camera back.
            self._document = tomlkit.parse(f"rooms = []\n{self.text}")

    @property
    def _rooms(self) -> Any:
        return self._document["rooms"]


def _filled(keys: Keys) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value is not None}


def _update(table: MutableMapping[str, Any], keys: Keys) -> None:
    for key, value in keys.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        elif table.get(key) != value:
            table[key] = value
