"""Telling how far a piece of work has come."""

from collections.abc import Callable

Report = Callable[[float], None]
"""Told the share of a piece of work that is done, from 0 to 1."""


def ignore(fraction: float) -> None:
    """A `Report` for when nobody is watching."""


def part_of(report: Report, index: int, count: int) -> Report:
    """The report for the `index`-th of `count` equal parts of a piece of work."""
    return lambda fraction: report((index + fraction) / count)
