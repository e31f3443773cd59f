"""Fitting in a child and recalling from a cache give what scikit-learn gives in this process."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from kinfolk.arbiter.recognition.svm import TrainingSet, solve
from kinfolk.household.classifiers.cache import CachingSolver, read_solutions
from kinfolk.household.classifiers.child import ChildSolver
from tests.support import samples
from tests.support.servers import wait_for
from tests.support.vectors import FACE, World


def training(own=5, others=60, cosine=0.85, likeness=0.0, seed=0):
    world = World(seed)
    world.resemble("ben", "ada", likeness)
    names = ["ada"] * own + ["ben"] * others
    return TrainingSet(np.array([world.sample(n, FACE, cosine) for n in names], np.float32), own)


def children():
    tasks = Path("/proc/self/task").glob("*/children")
    return {child for task in tasks for child in task.read_text().split()}


def test_the_child_gives_the_solutions_of_scikit_learn():
    alike = training(1, 48).examples
    sets = [
        *(training(own, 144, seed=own) for own in (1, 5, 96)),
        training(40, 100, cosine=0.999, likeness=0.999),
        TrainingSet(np.vstack([alike[:1], alike]), 1),  # One sample on both sides.
    ]
    with closing(ChildSolver()) as child:
        for each in sets:
            np.testing.assert_allclose(child.ask(each), solve(each), atol=1e-5)


def test_the_child_ends_by_itself_and_the_next_fit_starts_another():
    before = children()
    with closing(ChildSolver(linger_s=0.01)) as child:
        first = child.ask(training())
        wait_for(lambda: children() <= before, "the child's end")
        np.testing.assert_array_equal(child.ask(training()), first)


@pytest.mark.parametrize("command", [["true"], ["cat"], ["sleep", "60"], ["/no/such/python"]])
def test_a_child_that_ends_talks_nonsense_or_hangs_is_not_believed(command):
    before = children()
    with pytest.raises(OSError):  # noqa: PT011 - each fails in its own way
        ChildSolver(command, answer_within_s=0.1).ask(training())
    assert children() <= before


@pytest.mark.slow
def test_with_no_child_to_be_had_it_fits_all_the_same():
    code = """
from kinfolk.household.classifiers.child import ChildSolver
from tests.household.test_classifiers import training
assert training().is_solved_by(ChildSolver(["false"])(training()))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "takes more memory" in done.stderr


def test_the_last_words_of_a_child_that_fails_are_logged(caplog):
    with pytest.raises(ConnectionError):
        ChildSolver([sys.executable, "-c", "import no_such_library"]).ask(training())
    (message,) = caplog.messages
    assert message.endswith("said: ModuleNotFoundError: No module named 'no_such_library'")


@pytest.mark.slow
@pytest.mark.parametrize("state", ["frozen = True", "executable = ''", "executable = None"])
def test_a_program_with_no_python_to_start_fits_in_its_own_process(state):
    code = f"""
import sys
from tests.household.test_classifiers import ChildSolver, training
sys.{state}
assert training().is_solved_by(ChildSolver(["false"])(training()))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not done.stderr


def solved(training_set, known):
    """Return the solution, what is known afterwards, and how often it was fitted."""
    fitted = []
    solver = CachingSolver(lambda asked: fitted.append(asked) or solve(asked), known)
    with solver.renewing():
        solution = solver(training_set)
    return solution, solver.known, len(fitted)


def test_a_solution_is_recalled_only_for_its_own_examples_and_then_dropped():
    solution, known, _ = solved(training(), {})
    again, _, fits = solved(training(), known)
    assert (again.tolist(), fits) == (solution.tolist(), 0)
    _, later, fits = solved(training(seed=1), known)
    assert fits == 1
    assert not later.keys() & known.keys()


def test_a_damaged_or_foreign_solution_is_fitted_afresh():
    solution, known, _ = solved(training(), {})
    ((key, text),) = known.items()
    (foreign,) = solved(training(seed=1), {})[1].values()
    for wrong in foreign, text[8:], text[:-3], "A" * len(text), "/" * len(text), "é", None, 7:
        again, _, fits = solved(training(), {key: wrong})
        assert (again.tolist(), fits) == (solution.tolist(), 1)


@pytest.mark.parametrize("contents", [b"", b"\xff", b"[1]", b"3", b'{"cut": "AA'])
def test_a_damaged_file_holds_no_solutions(tmp_path, contents):
    (tmp_path / "file").write_bytes(contents)
    assert read_solutions(tmp_path / "file") == {}


def test_the_kept_classifiers_are_private_and_change_no_verdict(enrolled):
    fitted = enrolled.json("identify", samples.photo("Ada"))
    kept = enrolled.home.classifiers_file.stat()
    assert kept.st_mode & 0o077 == 0
    assert enrolled.json("identify", samples.photo("Ada")) == fitted
    assert enrolled.home.classifiers_file.stat().st_mtime_ns == kept.st_mtime_ns


@pytest.mark.parametrize("erasure", ["forget", "reject", "restore"])
def test_an_erasure_takes_the_kept_classifiers_with_it(enrolled, tmp_path, erasure):
    enrolled("identify", samples.photo("Ada"))
    file = enrolled.home.classifiers_file
    kept = json.loads(file.read_text())
    enrolled("backup", backup := tmp_path / "backup")
    assert not any(text.encode() in backup.read_bytes() for text in kept.values())
    sample = enrolled.json("samples", "Ada")[0]["id"]
    words = {"forget": ["Ada", "--yes"], "reject": [sample], "restore": [backup, "--replace"]}
    enrolled(erasure, *words[erasure])
    assert not file.exists()


def test_a_daemon_keeps_no_classifier_of_the_forgotten_and_no_library_for_fitting(enrolled):
    with enrolled.daemon() as daemon:
        before = read_solutions(enrolled.home.classifiers_file)
        enrolled("forget", "Ada", "--yes")
        after = read_solutions(enrolled.home.classifiers_file)
        assert (len(before), len(after), before.keys() & after.keys()) == (4, 2, set())
        assert enrolled.call("gallery.copy")["solutions"] == after
        mapped = Path(f"/proc/{daemon.pid}/maps").read_text()
    assert [name for name in ("/sklearn/", "/scipy/", "pillow_heif") if name in mapped] == []
