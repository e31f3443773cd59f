"""Changes the text of `config.toml`, and leaves its comments and the rest of it as they are."""

import re
import secrets
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AoT, Item, Table

Keys = Mapping[str, object]
"""New values. None takes a key out."""
_COMMENT = re.compile(r"^[ \t]*(#.*)", re.MULTILINE)


class Draft:
    """Rooms are given by their places in the file, from 0."""

    def __init__(self, text: str) -> None:
        # Or a new key would be joined to a last line that has no end.
        self._document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
        self._comments = dict.fromkeys((*_COMMENT.findall(text), *_end_comments(self._document)))

    @property
    def text(self) -> str:
        """A comment whose line or value has been taken out goes to the end."""
        text = self._document.as_string()
        kept = {*_COMMENT.findall(text), *_end_comments(self._document)}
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


def _end_comments(item: object) -> Iterator[str]:
    if isinstance(item, Container):
        for inner in (inner for key, inner in item.body if key):
            yield from _end_comments(inner)
    elif isinstance(item, AoT):
        for table in item.body:
            yield from _end_comments(table)
    elif isinstance(item, Item):
        yield from filter(None, [item.trivia.comment])
        if isinstance(item, Table):
            yield from _end_comments(item.value)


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
