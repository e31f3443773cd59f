"""Tunes each method on some people, and measures it on the others."""

from dataclasses import dataclass, replace

from sklearn.manifold import TSNE

from kinfolk.embeddings.interface import Model, Networks
from kinfolk.errors import UnavailableError
from kinfolk.lab.comparison.results import Figures, MethodResult
from kinfolk.lab.comparison.splits import CLEAN, CONDITIONS, Split
from kinfolk.lab.comparison.trials import Trials, likely_range
from kinfolk.lab.measures import equal_error_rate, recognition_at, roc
from kinfolk.lab.methods.defaults import FAMILY, embedder, model_of
from kinfolk.lab.methods.interface import Enrolled, Method, Trainer, Tuned
from kinfolk.lab.methods.remembering import cpu_s, remembered
from kinfolk.values import Clip
from kinfolk.words import Modality

GROWTH_PEOPLE = (2, 5, 10, 20)
_MAP_PEOPLE = 10


@dataclass(frozen=True)
class Draw:
    """How many households a method is trained on. A smaller draw is the start of a larger one."""

    tuning: int
    testing: int
    growth: int
    """For each other size of household."""

    @classmethod
    def of(cls, method: Method) -> "Draw":
        return cls(1, 2, 1) if method.costly else cls(5, 20, 5)


class Contest:
    def __init__(self, split: Split, networks: Networks, speakernet: Model[Clip] | None) -> None:
        self._split, self.networks, self.speakernet = split, networks, speakernet
        self._tuned: dict[Method, Tuned] = {}

    def tuned(self, method: Method) -> Tuned:
        """Choose the setting that best names members and refuses strangers, in clean trials."""
        if method not in self._tuned:
            households = self._split.tuning.households(Draw.of(method).tuning)
            candidates = ((key, _sparing(train)) for key, train in method.candidates(self).items())
            tried = (
                (key, train, Trials.run(train, households, CLEAN)) for key, train in candidates
            )
            setting, train, trials = max(
                tried, key=lambda t: t[2].accuracy - equal_error_rate(*t[2].best_scores())
            )
            self._tuned[method] = Tuned(setting, train, trials.accuracy, trials.confidence)
        return self._tuned[method]

    def measure(self, method: Method) -> MethodResult:
        result = MethodResult(method.name, method.family, method.modalities, method.published)
        if missing := set(method.modalities) - set(self._split.modalities):
            return replace(result, skipped=f"This corpus has no {missing.pop()}s to measure.")
        try:
            tuned = self.tuned(method)
        except UnavailableError as error:
            return replace(result, skipped=str(error))
        households = self._split.testing.households(Draw.of(method).testing)
        began_s = cpu_s()
        scorers = {h.enrolled: tuned.train(h.enrolled) for h in households}
        training_s = (cpu_s() - began_s) / len(households)
        return replace(
            result,
            setting=tuned.setting,
            households=len(households),
            training_s=training_s,
            conditions={c: self._figures(method, scorers.__getitem__, c) for c in CONDITIONS},
        )

    def maps(self) -> dict[str, list[tuple[float, float, int]]]:
        """Lay out the clean trials of a few test people, for each network."""
        models = {
            f"Kinfolk's {m}s": (m, model_of(self.networks, m)) for m in self._split.modalities
        }
        if self.speakernet and Modality.VOICE in self._split.modalities:
            models["SpeakerNet's voices"] = Modality.VOICE, self.speakernet
        people = self._split.testing.members[:_MAP_PEOPLE]
        shown = Enrolled(tuple(person.enrolled + person.probes[CLEAN] for person in people))
        maps = {}
        for title, (modality, model) in models.items():
            rows, owners = shown.rows(embedder(modality, model))
            points = TSNE(perplexity=min(30, len(rows) // 4), random_state=0).fit_transform(rows)
            maps[title] = [
                (round(x, 2), round(y, 2), int(owner))
                for (x, y), owner in zip(points.tolist(), owners, strict=True)
            ]
        return maps

    def _figures(self, method: Method, trained: Trainer, condition: str) -> Figures:
        households = self._split.testing.households(Draw.of(method).testing)
        began_s = cpu_s()
        trials = Trials.run(trained, households, condition)
        spent_s = cpu_s() - began_s
        members, strangers = trials.best_scores()
        curve, redrawn, lead = roc(members, strangers), trials.redrawn(), None
        for ours, tuned in self._tuned.items():
            if ours.family == FAMILY != method.family and ours.modalities == method.modalities:
                beside = Trials.run(tuned.train, households, condition)
                lead = likely_range(redrawn - beside.redrawn())
        return Figures(
            trials.accuracy,
            recognition_at(members, strangers),
            likely_range(redrawn),
            lead,
            len(members),
            len(strangers),
            self._growth(method, condition),
            1000 * spent_s / len(trials.scores),
            list(zip(curve.strangers_accepted.round(4), curve.recognised.round(4), strict=True)),
        )

    def _growth(self, method: Method, condition: str) -> dict[int, float]:
        testing, draw, accuracies = self._split.testing, Draw.of(method), {}
        for size in GROWTH_PEOPLE:
            count = draw.testing if size == testing.household_size else draw.growth
            if households := testing.households(count, size):
                trials = Trials.run(self.tuned(method).train, households, condition, False)
                accuracies[size] = trials.accuracy
        return accuracies


def _sparing(train: Trainer) -> Trainer:
    """A fusion asks its parts again for what they have already worked out."""
    return remembered(lambda enrolled: remembered(train(enrolled)))
