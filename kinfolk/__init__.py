"""Kinfolk tells a home who is there and who is speaking."""

import os

__version__ = "0.2.0"

# onnxruntime reads this once, on import. Nothing may leave the machine, whoever's program it is.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

TYPE_CHECKING = False  # Importing `typing` would take longer than all the rest.
if TYPE_CHECKING:
    from kinfolk.library.public import *  # noqa: F403
else:

    def __getattr__(name):
        """Import the Python interface only when it is asked for, so that commands start quickly."""
        if name[:1].isupper() or name == "__all__":
            from kinfolk.library import public

            if name in (*public.__all__, "__all__"):
                return getattr(public, name)
        raise AttributeError(f"module 'kinfolk' has no attribute {name!r}")
