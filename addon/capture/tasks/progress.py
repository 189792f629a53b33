"""How far a job has come."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ....tracking_core.progress import Report


@dataclass(frozen=True)
class Status:
    """A job's state.

    Attributes:
        stage: What is being done, in words for the user.
        fraction: The share of the whole job that is done, from 0 to 1.
        seconds_left: An estimate; None until there is enough to go by.
        warnings: One line each, on input that was faulty but usable.
        error: One line on why the job failed.
        finished: Whether it has ended, in success or failure.
    """

    stage: str = "Starting"
    fraction: float = 0.0
    seconds_left: float | None = None
    warnings: tuple[str, ...] = ()
    error: str | None = None
    finished: bool = False


class Progress:
    """Turns the reports of a job's passes into statuses for the whole job."""

    def __init__(self, tell: Callable[[Status], None], total: float) -> None:
        """`total` is the sum of the weights of the passes to come."""
        self._tell, self._total = tell, total
        self._status, self._done = Status(), 0.0
        self._told = -math.inf
        self._pace = (time.monotonic(), 0.0)  # the time and fraction from which the pace is measured

    def start(self, stage: str, weight: float) -> Report:
        """Begin a pass whose `weight` is in proportion to the time that it should take."""
        before, self._done = self._done, self._done + weight
        if time.monotonic() - self._pace[0] < 1:  # the passes so far were cached, and say nothing of the pace
            self._pace = (time.monotonic(), before / self._total)
        self._status, self._told = replace(self._status, stage=stage), -math.inf
        self._advance(before / self._total)
        return lambda fraction: self._advance((before + weight * fraction) / self._total)

    def warn(self, warnings: Iterable[str]) -> None:
        self._status = replace(self._status, warnings=tuple(dict.fromkeys((*self._status.warnings, *warnings))))
        self._tell(self._status)

    def _advance(self, fraction: float) -> None:
        now, (since, start) = time.monotonic(), self._pace
        if now - self._told > 0.1:
            fraction = float(min(max(fraction, self._status.fraction), 1))
            left = (now - since) * (1 - fraction) / (fraction - start) if now - since > 1 and fraction > start else None
            self._status, self._told = replace(self._status, fraction=fraction, seconds_left=left), now
            self._tell(self._status)
