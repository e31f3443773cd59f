import pytest

from kinfolk.daemon.health import ErrorRun


@pytest.mark.parametrize(
    ("errors_s", "fault_at_s", "calm_at_s"),
    [
        ([0, 0.1], None, 0.2),
        ([0, 400, 800], None, 801),
        ([0, 0.1, 0.2], 3, 4),
        ([0, 20, 40], 100, 170),
        ([0, 0.1, 0.2, 60], None, 60.1),
    ],
    ids=["two strays", "far apart", "every frame", "every sentence", "a stray after a fault"],
)
def test_errors_are_a_fault_while_they_keep_coming(errors_s, fault_at_s, calm_at_s):
    run = ErrorRun(within_s=300)
    for at_s in errors_s:
        run.note(at_s)
    assert fault_at_s is None or run.is_fault(fault_at_s)
    assert not run.is_fault(calm_at_s)
