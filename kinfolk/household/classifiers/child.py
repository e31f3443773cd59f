"""The parent's end of the fitting process, which keeps scikit-learn out of the parent's memory."""

import logging
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import numpy as np

from kinfolk.arbiter.recognition.svm import Solution, TrainingSet, solve
from kinfolk.household.classifiers import worker

log = logging.getLogger(__name__)

LINGER_S = 1.0
"""A lesson's trial and its refit share one child. Raising it holds 30 MB for longer."""
ANSWER_WITHIN_S = 20.0
"""For Python and NumPy to load from a cold memory card on a busy machine."""
_ATTEMPTS = 2
_STDERR_BYTES = 1 << 18
_WORKER = sys.executable, "-Pm", worker.__name__


class ChildSolver:
    """One child serves a burst of fits, and then ends. Safe to share between threads."""

    def __init__(
        self,
        command: Sequence[str] = _WORKER,
        linger_s: float = LINGER_S,
        answer_within_s: float = ANSWER_WITHIN_S,
    ) -> None:
        self._command, self._linger_s, self._answer_within_s = command, linger_s, answer_within_s
        self._lock = threading.Lock()
        self._child = ExitStack()
        self._link: socket.socket | None = None
        self._stderr: socket.socket | None = None
        self._ending: threading.Timer | None = None

    def __call__(self, training: TrainingSet) -> Solution:
        """If the child fails twice it fits here, since `forget` must take effect come what may."""
        if "sklearn.svm" in sys.modules:  # There is nothing left to spare.
            return solve(training)
        if getattr(sys, "frozen", False) or not sys.executable:  # There is no Python to start.
            return solve(training)
        for _ in range(_ATTEMPTS):
            try:
                return self.ask(training)
            except OSError as error:
                cause = error
        log.warning("The fitting process failed (%s), so Kinfolk takes more memory.", cause)
        return solve(training)

    def ask(self, training: TrainingSet) -> Solution:
        """Return the child's solution, checked, or raise OSError."""
        with self._lock:
            if self._ending:
                self._ending.cancel()
            try:
                solution = _exchange(self._link or self._start(), training)
            except BaseException:
                self._log_last_words()
                self._end()
                raise
            self._ending = threading.Timer(self._linger_s, self.close)
            self._ending.daemon = True
            self._ending.start()
            return solution

    def close(self) -> None:
        """End the child now. A later fit starts another."""
        with self._lock:
            self._end()

    def _start(self) -> socket.socket:
        link, theirs = socket.socketpair()
        self._link = self._child.enter_context(link)
        link.settimeout(self._answer_within_s)
        stderr, their_stderr = socket.socketpair()
        self._stderr = self._child.enter_context(stderr)
        their_stderr.setblocking(False)  # Nobody reads it while all goes well.
        with theirs, their_stderr:
            process = subprocess.Popen(
                self._command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=their_stderr.fileno(),
                start_new_session=True,  # Ctrl-C is for the parent to act on.
            )
        self._child.callback(process.wait)
        self._child.callback(process.kill)
        return link

    def _log_last_words(self) -> None:
        if self._stderr:
            with suppress(OSError):
                said = self._stderr.recv(_STDERR_BYTES, socket.MSG_DONTWAIT)
                if lines := said.decode(errors="replace").strip().splitlines():
                    log.warning("The fitting process said: %s", lines[-1])

    def _end(self) -> None:
        if self._ending:
            self._ending.cancel()
        self._link = self._stderr = None
        self._child.close()


def _exchange(link: socket.socket, training: TrainingSet) -> Solution:
    count, size = training.examples.shape
    link.sendall(worker.HEADER.pack(count, size, training.own) + training.examples.tobytes())
    solution = np.empty(count + 1, np.float32)
    with link.makefile("rb") as answer:
        if answer.readinto(solution.data) < solution.nbytes:
            raise ConnectionError("it ended")
    if not training.is_solved_by(solution):
        raise ConnectionError("its answer was wrong")
    return solution
