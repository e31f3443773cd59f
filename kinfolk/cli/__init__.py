"""The commands: their arguments, and what they print."""

import atexit
import gc
import os

# These libraries read their settings once, on import, so they are set before anything else.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

# A short command would spend a sixth of its time searching its libraries for garbage.
gc.set_threshold(2000, 50)
atexit.register(gc.freeze)
