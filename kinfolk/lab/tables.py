"""Measured figures as a table, and its place in the docs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Table:
    name: str
    """In the docs, it stands between `<!-- table: NAME -->` and `<!-- end -->`."""
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""

    def markdown(self) -> str:
        lines = (self.headings, ["---"] * len(self.headings), *self.rows)
        return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)

    def write_into(self, docs: Path) -> Path | None:
        """Return the page that has this table's markers, if there is one."""
        for page in sorted(docs.rglob("*.md")):
            text = page.read_text(encoding="utf-8")
            if old := find_table(self.name, text):
                new = text[: old.start(1)] + self.markdown() + text[old.end(1) :]
                page.write_text(new, encoding="utf-8")
                return page
        return None


def find_table(name: str, text: str) -> re.Match[str] | None:
    """Only a table's lines may lie between the markers, so a lost marker costs no prose."""
    return re.search(rf"<!-- table: {re.escape(name)} -->\n((?:\|.*\n)*)<!-- end -->", text)


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2%} ({part}/{whole})" if whole else "-"
