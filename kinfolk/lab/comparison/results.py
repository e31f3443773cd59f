"""What a comparison found. These are the fields of its JSON. Shares run from 0 to 1."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figures:
    """A method in one condition."""

    accuracy: float
    """Closed set: members' trials whose best match was the right member."""
    recognised_at_1_percent: float
    """Members' trials named rightly at the threshold that accepts 1% of strangers' trials."""
    range_at_1_percent: tuple[float, float]
    """Where that share lies in 95% of redraws of the people."""
    lead_at_1_percent: tuple[float, float] | None
    """The same for that share less Kinfolk's in the same households, if Kinfolk's was measured."""
    member_trials: int
    stranger_trials: int
    accuracy_by_people: dict[int, float]
    identification_ms: float
    """Processor time for one trial, from the face crop or the speech clip."""
    roc: list[tuple[float, float]]
    """Strangers accepted, and members recognised."""


@dataclass(frozen=True)
class MethodResult:
    name: str
    family: str
    modalities: tuple[str, ...]
    published: str
    skipped: str | None = None
    setting: str | None = None
    households: int = 0
    training_s: float | None = None
    """Processor time for one household, features and embeddings included."""
    conditions: dict[str, Figures] = field(default_factory=dict)


@dataclass(frozen=True)
class CorpusResult:
    name: str
    skipped: str | None = None
    modalities: tuple[str, ...] = ()
    tuning_people: int = 0
    test_people: int = 0
    household_size: int = 0
    enrolled_at_random: int | None = None
    """How many files of a person, if they were not the first ones."""
    unusable_readings: int = 0
    methods: list[MethodResult] = field(default_factory=list)
    maps: dict[str, list[tuple[float, float, int]]] = field(default_factory=dict)
    """For each network, its embeddings by t-SNE: x, y and the person's number."""
