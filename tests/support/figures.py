"""The fixture by which a slow test reports a row of a table in the docs."""

import os
from pathlib import Path

import pytest

from kinfolk.lab.tables import Table, find_table


def write_row(docs, name, cells):
    """Several tests fill one table, so only the row that has the same first cell is replaced."""
    found = (find_table(name, page.read_text(encoding="utf-8")) for page in docs.rglob("*.md"))
    [old] = filter(None, found)
    rows = [line[2:-2].split(" | ") for line in old[1].splitlines()[2:]]
    row = list(cells.values())
    by_label = {label: [label, *rest] for label, *rest in rows} | {row[0]: row}
    Table(name, list(cells), list(by_label.values())).write_into(docs)


@pytest.fixture
def report(request):
    """Print a row. With KINFOLK_DOCS set, a slow test also writes it: quick ones try too few."""

    def report(name, cells):
        print(f"\n{name}: {cells}")
        if os.environ.get("KINFOLK_DOCS") and request.node.get_closest_marker("slow"):
            write_row(Path(os.environ["KINFOLK_DOCS"]), name, cells)

    return report
