"""Gives this environment pip, without root, where Debian has left it out of Python."""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
WHEEL = "usr/share/python-wheels/pip-*.whl"

sys.path.insert(0, str(CHECKOUT))  # Nothing is installed yet, and these need nothing.
from kinfolk.demo.packages import debian_root  # noqa: E402
from kinfolk.errors import KinfolkError  # noqa: E402

try:
    wheel = max(debian_root("python3-pip-whl", WHEEL, CHECKOUT / ".cache").glob(WHEEL))
except KinfolkError as error:
    sys.exit(f"{error}\nOr install Python's pip and venv (on Debian, python3-venv), and try again.")
install = ["install", "--quiet", "--no-index", "--ignore-installed", str(wheel)]
sys.exit(subprocess.call([sys.executable, str(wheel / "pip"), *install], stdout=sys.stderr))
