"""What may be a name, and when two names are the same."""

import unicodedata

from kinfolk.errors import BadInputError

MAX_NAME_LENGTH = 100
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


def clean_name(typed: str) -> str:
    """Return the name as it is stored and shown, or say why it cannot be one."""
    if len(typed) > MAX_NAME_LENGTH:
        raise BadInputError(f"A name can have at most {MAX_NAME_LENGTH} characters.")
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    for character in name:
        # D-Bus refuses Unicode's non-characters, and the others can forge a terminal's output.
        if (
            unicodedata.category(character) in ("Cc", "Cs")
            or character in _DIRECTION_CONTROLS
            or ord(character) & 0xFFFE == 0xFFFE
            or 0xFDD0 <= ord(character) <= 0xFDEF
        ):
            raise BadInputError(f"The name {name!a} holds a character that is not text.")
    if not name_key(name):
        raise BadInputError("A name cannot be empty.")
    return name


def name_key(name: str) -> str:
    """Return what is left of a name without letter case, Unicode form and invisible marks."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).casefold())
    visible = "".join(c for c in folded if unicodedata.category(c) != "Cf")
    return " ".join(visible.translate(_APOSTROPHES).split())
