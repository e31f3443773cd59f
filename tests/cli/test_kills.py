import subprocess
import sys

import pytest


@pytest.mark.parametrize("kills", [6, pytest.param(200, marks=pytest.mark.slow)])
def test_a_kill_leaves_the_store_whole_and_loses_nothing_acknowledged(request, tmp_path, kills):
    command = [sys.executable, "-m", "tests.support.killing", tmp_path, str(kills)]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == 0
