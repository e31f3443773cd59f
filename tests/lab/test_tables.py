from kinfolk.lab.tables import Table
from tests.support.figures import write_row

TABLE = Table("cost", ("Scene", "CPU"), [("empty", 2)])


def test_a_table_replaces_only_what_stands_between_its_own_markers(tmp_path):
    other = "<!-- table: cost-at-night -->\n| kept |\n<!-- end -->\n"
    (tmp_path / "inner").mkdir()
    page = tmp_path / "inner/page.md"
    page.write_text(f"{other}Before\n<!-- table: cost -->\n| old |\n<!-- end -->\nAfter\n")
    assert TABLE.write_into(tmp_path) == page
    new = "| Scene | CPU |\n| --- | --- |\n| empty | 2 |\n"
    assert page.read_text() == f"{other}Before\n<!-- table: cost -->\n{new}<!-- end -->\nAfter\n"


def test_a_lost_marker_costs_no_prose(tmp_path):
    text = "<!-- table: cost -->\n| old |\nProse\n<!-- table: other -->\n<!-- end -->\n"
    (tmp_path / "page.md").write_text(text)
    assert TABLE.write_into(tmp_path) is None
    assert (tmp_path / "page.md").read_text() == text


def test_a_slow_test_replaces_its_own_row_and_keeps_the_others(tmp_path):
    (page := tmp_path / "page.md").write_text("<!-- table: cost -->\n<!-- end -->\n")
    for scene, cpu in ("empty", 1), ("busy", 9), ("empty", 2):
        write_row(tmp_path, "cost", {"Scene": scene, "CPU": cpu})
    assert page.read_text().splitlines()[3:-1] == ["| empty | 2 |", "| busy | 9 |"]
