"""How Limber's own processes use the cores and memory."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_maths_threads() -> None:
    """Call before numpy is imported. Our matrices are small: BLAS threads only spin, and take cores from decoding."""
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and getting them again took a tenth of a solve."""
    if sys.platform == "linux":
        for setting in ((_M_TRIM_THRESHOLD, 1 << 30), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(*setting)
