"""Which corpora a folder holds, and the comparison of each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinfolk.embeddings.interface import Model, Networks
from kinfolk.errors import BadInputError
from kinfolk.lab.comparison.contest import Contest
from kinfolk.lab.comparison.results import CorpusResult
from kinfolk.lab.comparison.splits import SpecimenReader
from kinfolk.lab.corpus.beside import acoustics_beside
from kinfolk.lab.corpus.people import find_people
from kinfolk.lab.methods.interface import BOTH, FACE, VOICE, Method
from kinfolk.values import Clip

PUBLIC_CORPORA = {"ravdess": BOTH, "lfw": FACE, "librispeech": VOICE, "deepfaketimit": VOICE}
"""What each can measure. DeepfakeTIMIT's voices are real, but its faces are swapped."""


def find_corpora(data: Path) -> list[Path]:
    """Return the public corpora in a folder, or if it has none the folder itself."""
    return [data / name for name in PUBLIC_CORPORA if (data / name).is_dir()] or [data]


def compare(
    folder: Path,
    methods: Sequence[Method],
    networks: Networks,
    speakernet: Model[Clip] | None,
    at_random: int | None,
    track: Callable[[Sequence[Any], str], Iterable[Any]],
) -> Iterator[CorpusResult]:
    """Yield the result so far after each method, so that an interrupted run keeps its work."""
    name = folder.resolve().name
    reader = SpecimenReader(networks, acoustics_beside(folder), at_random)
    try:
        split = reader.split(
            find_people(folder),
            PUBLIC_CORPORA.get(name, BOTH),
            lambda people: track(people, f"Reading the people of {name}"),
        )
    except BadInputError as error:
        yield CorpusResult(name, skipped=str(error))
        return
    contest = Contest(split, networks, speakernet)
    result = CorpusResult(
        name,
        modalities=split.modalities,
        tuning_people=len(split.tuning.subjects),
        test_people=len(split.testing.subjects),
        household_size=split.testing.household_size,
        enrolled_at_random=at_random,
        unusable_readings=reader.unusable,
        maps=contest.maps(),
    )
    for method in track(methods, "Tuning and measuring the methods"):
        result = replace(result, methods=[*result.methods, contest.measure(method)])
        yield result
