"""Who is in which file of a corpus."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kinfolk.errors import BadInputError
from kinfolk.files import find_files
from kinfolk.lab.media import open_path
from kinfolk.sources.files.media import Photo
from kinfolk.words import Modality

_FILES_TRIED = 20


@dataclass(frozen=True)
class Person:
    name: str
    files: tuple[Path, ...]
    """In natural order. Enrollment takes the first ones."""
    may_enroll: bool = True


def find_people(folder: Path) -> list[Person]:
    """Read a folder with a sub-folder per person, or one with `members` and `strangers` so.

    A file that lies directly in `strangers` is a person of their own.
    """
    if not folder.is_dir():
        raise BadInputError(f"{folder} is not a folder. Name one with a sub-folder per person.")
    if (folder / "members").is_dir():
        people = [_person(p, True) for p in _entries(folder / "members") if p.is_dir()]
        people += [_person(p, False) for p in _entries(folder / "strangers")]
    else:
        people = [_person(p, True) for p in _entries(folder) if p.is_dir()]
    if not any(person.files for person in people):
        raise BadInputError(f"{folder} has no sub-folder with a person's photos or recordings.")
    return [person for person in people if person.files]


def has_modality(people: Sequence[Person], modality: Modality) -> bool:
    """Whether any of the first few files has pictures, or for voices sound."""
    for path in [file for person in people for file in (person.files[0], person.files[-1])][
        :_FILES_TRIED
    ]:
        with suppress(BadInputError), open_path(path) as media:
            if isinstance(media, Photo):
                has_picture, has_sound = True, False
            else:
                has_picture, has_sound = media.has_picture, media.has_sound
            if has_picture if modality is Modality.FACE else has_sound:
                return True
    return False


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def _person(path: Path, may_enroll: bool) -> Person:
    files = (Path(file.name) for file in find_files([str(path)]))
    name = f"{path.parent.name}/{path.name}"
    return Person(name, tuple(file for file in files if file.is_file()), may_enroll)
