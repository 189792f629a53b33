"""How Limber's own processes use the cores and memory, and how they are stopped."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import TypeVar

ItemT = TypeVar("ItemT")

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(items: Iterator[ItemT], count: int = 4) -> Iterator[ItemT]:
    """The same items, none of them None, made on another thread up to `count` before they are needed."""
    with ThreadPoolExecutor(1) as thread:
        coming = [thread.submit(next, items, None) for _ in range(count)]
        while (item := coming.pop(0).result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item


def limit_maths_threads() -> None:
    """Call before numpy is imported. Our matrices are small: BLAS threads only spin, and take cores from decoding."""
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the system at once, and getting them again took a tenth of a solve."""
    if sys.platform == "linux":
        for setting in ((_M_TRIM_THRESHOLD, 1 << 30), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(*setting)


def on_being_stopped(handler: Callable[[int, FrameType | None], object]) -> None:
    """For a kill, a closed terminal, Ctrl+\\ and Ctrl+Break. What is being ignored, as under nohup, stays so."""
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), handler)
