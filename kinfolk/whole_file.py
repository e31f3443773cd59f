"""Writes a private file that appears whole or not at all."""

import errno
import os
from contextlib import ExitStack
from pathlib import Path


def write_whole(file: Path, contents: bytes) -> None:
    """The draft has no name until it is complete, so a process that is killed leaves none.

    FAT and network file systems have no such files. There the draft is named for what it is, and
    the next attempt replaces it.
    """
    draft = file.with_name(f"{file.name}.kinfolk-partial")
    with ExitStack() as held:
        draft.unlink(missing_ok=True)
        held.callback(draft.unlink, missing_ok=True)
        try:
            descriptor = os.open(file.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:
                raise
            descriptor = os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
        writing = held.enter_context(os.fdopen(descriptor, "wb"))
        writing.write(contents)
        writing.flush()
        os.fsync(descriptor)
        if not draft.exists():
            # A link cannot replace a file. Given a folder's descriptor, it follows /proc's links.
            held.callback(os.close, own := os.open("/proc/self/fd", os.O_PATH))
            os.link(str(descriptor), draft if os.path.lexists(file) else file, src_dir_fd=own)
        if draft.exists():
            draft.replace(file)
