"""Using more cores. numpy releases the interpreter for large arrays, about half the time, so a few threads gain."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from . import products

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

_MOST_THREADS = 4
_threads = 2


def use_cores(count: int) -> None:
    """Say how many the machine has, which the core does not ask. Results do not depend on it."""
    global _threads
    _threads = min(count, _MOST_THREADS)


def in_parallel(work: Callable[[ItemT], ResultT], items: Iterable[ItemT]) -> Iterator[ResultT]:
    """`work` of each item, in order."""
    if not products.HAS_BLAS:  # numpy's stand-in for LAPACK corrupts memory when two threads are in it.
        yield from map(work, items)
        return
    with ThreadPoolExecutor(_threads) as pool:
        yield from pool.map(work, items)
