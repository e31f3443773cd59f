"""When the C library keeps freed memory, and when it gives it back to the kernel."""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def release_memory() -> None:
    """Loading copies the weights several times, and the C library would keep what that freed."""
    ctypes.CDLL(None).malloc_trim(0)


def reuse_memory() -> None:
    """Have the C library keep the networks' buffers, in one heap for all threads.

    Asking the kernel for them afresh is a third of the search of a large photo.
    """
    library = ctypes.CDLL(None)
    library.mallopt(_M_ARENA_MAX, 1)
    library.mallopt(_M_MMAP_THRESHOLD, 32_000_000)
    library.mallopt(_M_TRIM_THRESHOLD, 300_000_000)


def avoid_holes() -> None:
    """Give each weight that is loaded pages of its own, until `hold_little_memory`.

    In the heap, the copies that loading makes would leave 40 MB of holes between the weights.
    The networks' buffers would then wander through them, and make them resident.
    """
    ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 16_000)


def hold_little_memory() -> None:
    """Have the C library return the networks' large buffers at once, which it otherwise keeps.

    The limits let it keep what one face needs. Fresh pages would make that take twice as long.
    """
    library = ctypes.CDLL(None)
    library.mallopt(_M_MMAP_THRESHOLD, 4_000_000)
    library.mallopt(_M_TRIM_THRESHOLD, 12_000_000)
