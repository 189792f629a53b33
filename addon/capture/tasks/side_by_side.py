"""Long pieces of work on threads of their own, with one report of progress."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

from ....tracking_core import products
from ....tracking_core.progress import Report
from .threads import core_count

ResultT = TypeVar("ResultT")


def side_by_side(pieces: Sequence[Callable[[Report], ResultT]], report: Report) -> list[ResultT]:
    """Their results. An error, or an interruption, ends each of the others when it next reports."""
    if len(pieces) == 1:
        return [pieces[0](report)]
    fractions, ended = [0.0] * len(pieces), threading.Event()

    def note(index: int, fraction: float) -> None:
        if ended.is_set():
            raise CancelledError
        fractions[index] = fraction

    # Each keeps about two cores busy.
    with ThreadPoolExecutor(1 + core_count() // 2 if products.HAS_BLAS else 1) as threads:
        futures = [threads.submit(piece, partial(note, index)) for index, piece in enumerate(pieces)]
        try:
            while wait(futures, 0.1, FIRST_EXCEPTION).not_done:
                for future in filter(lambda each: each.done(), futures):
                    future.result()
                report(sum(fractions) / len(fractions))
            return [future.result() for future in futures]
        finally:
            ended.set()
