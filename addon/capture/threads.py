"""How Limber's own processes use the cores."""

import os


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_maths_threads() -> None:
    """Call before numpy is imported. Our matrices are small: BLAS threads only spin, and take cores from decoding."""
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
