"""Kinfolk tells a home who is there and who is speaking."""

import os

__version__ = "0.2.0"

# These libraries read their settings once, on import, so they are set before anything else.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
