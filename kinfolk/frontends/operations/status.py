"""How well each room works, and what would help."""

from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.status.report import Status
from kinfolk.frontends.examination import examine
from kinfolk.frontends.operation import Right, operation
from kinfolk.frontends.status import gather


@operation(Right.ASK, writes=False)
def report(home: OpenHome, probe: bool = False) -> Status:
    """With `probe` the recogniser is asked now, which a daemon otherwise does once a minute."""
    home.control.poll()
    if probe and home.runner:
        examine(home)
    return gather(home)
