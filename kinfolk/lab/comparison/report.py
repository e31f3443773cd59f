"""A comparison as JSON, and as one HTML page that needs no other file."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from pydantic import TypeAdapter

from kinfolk.errors import needs_extra
from kinfolk.lab.comparison.results import CorpusResult, Figures, MethodResult
from kinfolk.lab.comparison.splits import CLEAN, CONDITIONS

with needs_extra("lab", "Comparing methods"):
    from kinfolk.lab.comparison import charts
    from kinfolk.lab.methods import classifiers, defaults

HEADINGS = (
    "method",
    "published",
    "accuracy",
    "at 1%",
    "degraded",
    "degraded at 1%",
    "beside Kinfolk",
    "training s",
    "naming ms",
)
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Kinfolk and the published methods</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 84rem; margin: 2rem auto; padding: 0 1rem }
p, dl { max-width: 56rem }
dl { display: grid; grid-template-columns: auto 1fr; gap: .2rem 1rem }
dt, figcaption, .kinfolk { font-weight: bold }
dd { margin: 0 }
h2 { border-top: 2px solid; padding-top: 1rem; margin-top: 3rem }
div { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #ddd }
td { white-space: nowrap }
tr > :first-child, tr > :last-child { text-align: left }
td:last-child { white-space: normal; min-width: 14rem; font-size: 80% }
.kinfolk, tr:hover { background: #f0f0f0 }
figure { display: inline-block; margin: 1.5rem .5rem 0 0 }
img { max-width: 100% }
</style>
<h1>Kinfolk and the published methods</h1>
<p>Each method was tuned on some people and measured on others.</p>
<dl>
<dt>Published<dd>The paper's accuracy, on another corpus with far more samples a person.
<dt>Accuracy<dd>Members' trials whose best match is the right member.
<dt>At 1%<dd>Those named rightly at the threshold that accepts 1% of strangers' trials. In brackets
is where that lies in 95% of redraws of the people.
<dt>Degraded<dd>Constructed trials: dim light, and a voice across a noisy room.
<dt>Beside Kinfolk<dd>At 1%, clean and then degraded, in the same households. It is level unless
the gap has one sign in 95% of the redraws.
<dt>Times<dd>The processor's, to train one household and to name one trial.
</dl>
"""


def write_json(corpora: Sequence[CorpusResult], path: Path) -> None:
    document = TypeAdapter(dict[str, list[CorpusResult]]).dump_json({"corpora": list(corpora)})
    path.write_bytes(document + b"\n")


def write_html(corpora: Sequence[CorpusResult], path: Path) -> None:
    parts = [part for corpus in corpora for part in _corpus(corpus)]
    path.write_text("\n".join([_HEAD, *parts, "</html>\n"]), encoding="utf-8")


def cells(method: MethodResult) -> list[str]:
    """Return a measured method's row under HEADINGS."""
    figures = [method.conditions[condition] for condition in CONDITIONS]
    return [
        method.name,
        method.published,
        *(cell for f in figures for cell in (f"{f.accuracy:.1%}", _at_1_percent(f))),
        ", ".join(_standing(*f.lead_at_1_percent) for f in figures if f.lead_at_1_percent),
        f"{method.training_s:.2f}",
        f"{method.conditions[CLEAN].identification_ms:.1f}",
    ]


def summary(corpus: CorpusResult) -> str:
    count = corpus.enrolled_at_random
    return (
        f"Tuned on {corpus.tuning_people} people. Measured on {corpus.test_people} others, in "
        f"households of {corpus.household_size} with the rest as strangers."
        + (f" Each enrolled {count} files drawn at random." if count else "")
    )


def draws(methods: Sequence[MethodResult]) -> list[str]:
    """Say how many trials the figures rest on: first for most methods, then for the exceptions."""
    names = defaultdict(list)
    for method in methods:
        trials = (
            f"{f.member_trials} {condition} trials of members and {f.stranger_trials} of strangers"
            for condition, f in method.conditions.items()
        )
        names[f"{method.households} households, with {'; '.join(trials)}."].append(method.name)
    return [
        f"For {', '.join(some)}: the first {draw}" if number else draw
        for number, (draw, some) in enumerate(names.items())
    ]


def reasons(corpus: CorpusResult) -> list[str]:
    """Say which methods were skipped, and why."""
    names = defaultdict(list)
    for method in corpus.methods:
        if method.skipped:
            names[method.skipped].append(method.name)
    return [f"{reason} Skipped: {', '.join(skipped)}." for reason, skipped in names.items()]


def _at_1_percent(figures: Figures) -> str:
    low, high = figures.range_at_1_percent
    return f"{figures.recognised_at_1_percent:.0%} ({100 * low:.0f}-{100 * high:.0f})"


def _standing(low: float, high: float) -> str:
    return "ahead" if low > 0 else "behind" if high < 0 else "level"


def _corpus(corpus: CorpusResult) -> Iterator[str]:
    yield f"<h2>{escape(corpus.name)}</h2>"
    yield f"<p>{escape(f'Skipped. {corpus.skipped}' if corpus.skipped else summary(corpus))}</p>"
    groups = defaultdict(list)
    for method in corpus.methods:
        if not method.skipped:
            groups[" and ".join(method.modalities)].append(method)
    for title, methods in groups.items():
        yield f"<h3>{escape(title.capitalize())}</h3>"
        yield from _table(methods)
        yield from _charts(methods)
    if corpus.maps:
        yield "<h3>Embeddings by t-SNE, a colour a person</h3>"
    for title, points in corpus.maps.items():
        yield _figure(title, charts.embedding_map(points))
    yield from (f"<p>{escape(reason)}</p>" for reason in reasons(corpus))


def _table(methods: Sequence[MethodResult]) -> Iterator[str]:
    yield f"<p>{escape(' '.join(draws(methods)))}</p><div><table>"
    yield f"<tr>{''.join(f'<th>{heading}</th>' for heading in (*HEADINGS, 'setting'))}</tr>"
    for method in methods:
        row = "".join(f"<td>{escape(cell)}</td>" for cell in (*cells(method), method.setting or ""))
        yield f'<tr class="{escape(method.family)}">{row}</tr>'
    yield "</table></div>"


def _charts(methods: Sequence[MethodResult]) -> Iterator[str]:
    """The classifiers are drawn apart, because twenty curves in one chart cannot be told apart."""
    ours = [m for m in methods if m.family == defaults.FAMILY]
    on_embeddings = [m for m in methods if m.family == classifiers.FAMILY]
    others = [m for m in methods if m not in ours + on_embeddings]
    parts = {": the classifiers on Kinfolk's embeddings": on_embeddings, ": whole methods": others}
    for title, part in [item for item in parts.items() if item[1]] or [("", [])]:
        yield _figure(f"ROC curves{title}", charts.roc_curves(ours + part))
        yield _figure(f"Accuracy as people are added{title}", charts.growth_curves(ours + part))


def _figure(title: str, svg: bytes) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    caption = escape(title)
    return (
        f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" src="{source}"></figure>'
    )
