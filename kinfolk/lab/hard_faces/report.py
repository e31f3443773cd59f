"""From three corpora to a calibration for hard faces, and the table of how it does."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinfolk.calibration import Calibration
from kinfolk.errors import BadInputError
from kinfolk.lab.corpus.beside import lives_beside
from kinfolk.lab.corpus.people import Person, find_people
from kinfolk.lab.corpus.takes import Takes
from kinfolk.lab.evaluation.scores import Figures
from kinfolk.lab.hard_faces.fitting import fit_conditions, in_profile, with_covered_eyes
from kinfolk.lab.hard_faces.sitters import Change, Sitter, at_night, read_sitters, small
from kinfolk.lab.hard_faces.trials import Ledger, among_relatives, among_strangers, try_out
from kinfolk.lab.tables import Table, share

MIN_PEOPLE = 6
"""Of a corpus: each half needs a household and a stranger."""
DEGRADED_PEOPLE = 40
_HEADINGS = "Faces", "Stage", "Right", "Wrong name", "Strangers named", "Right at 1%"


@dataclass(frozen=True)
class Corpora:
    folder: Path
    plain: Sequence[Person]
    profiles: Sequence[Person]
    """Each person's frontal photos come first."""
    relatives: Sequence[Person]


def find_corpora(data: Path) -> Corpora:
    plain, profiles = find_people(data / "lfw"), find_people(data / "profiles")
    families = sorted(folder for folder in (data / "families").glob("*") if folder.is_dir())
    relatives = [person for family in families for person in find_people(family)]
    return Corpora(data / "lfw", plain, profiles, relatives)


def fit_and_measure(
    corpora: Corpora, takes: Takes, progress: Callable[[Sequence[Person], str], Iterable[Person]]
) -> tuple[Calibration, Table]:
    def read(people: Sequence[Person], what: str, *changes: Change) -> list[list[Sitter]]:
        each = (read_sitters(p, takes.networks, changes) for p in progress(people, what))
        usable = [own for own in each if own[0].references and own[0].later]
        if len(usable) < MIN_PEOPLE:
            raise BadInputError(f"{what} needs {MIN_PEOPLE} people with two photos or more each.")
        return list(map(list, zip(*usable, strict=True)))

    [turned] = read(corpora.profiles, "Reading profiles")
    [relatives] = read(corpora.relatives, "Reading families")
    members = [person for person in corpora.plain if person.may_enroll][:DEGRADED_PEOPLE]
    _, far, dark = read(members, "Reading lfw", small, at_night)
    covered = [with_covered_eyes(p, takes) for p in progress(corpora.plain, "Covering eyes")]
    lives = lives_beside(corpora.folder, takes.networks)
    uncovered = [take.embedding for life in lives for take in life.takes]
    uncovered += [x.look.embedding for sitter in (*far, *dark) for x in sitter.later if x.look]

    def fit(sitters: Sequence[Sitter]) -> Calibration:
        profiles = list(map(in_profile, sitters))
        return fit_conditions(
            takes.networks.face_embedder.calibration, covered, profiles, uncovered
        )

    fitted = fit(turned)
    folds = [(turned[1::2], fit(turned[::2])), (turned[::2], fit(turned[1::2]))]
    trials = {
        "Profiles": [(company, fitted) for company in among_strangers(turned)],
        "Profiles, held out": [(c, other) for half, other in folds for c in among_strangers(half)],
        "Small": [(company, fitted) for company in among_strangers(far)],
        "Night": [(company, fitted) for company in among_strangers(dark)],
        "Relatives": [(company, fitted) for company in among_relatives(relatives)],
    }
    rows = [row for name, companies in trials.items() for row in _rows(name, try_out(companies))]
    return fitted, Table("hard-faces", (*_HEADINGS, "Wrong samples"), rows)


def _rows(name: str, ledgers: Mapping[str, Ledger]) -> Iterator[Sequence[object]]:
    for stage, ledger in ledgers.items():
        figures = Figures.of(ledger.marks)
        yield (
            name,
            stage,
            share(figures.right, figures.members),
            share(figures.wrong, figures.members),
            share(figures.strangers_named, figures.strangers),
            f"{figures.recognised_at_1_percent:.1%}",
            share(ledger.wrong_samples, ledger.samples),
        )
