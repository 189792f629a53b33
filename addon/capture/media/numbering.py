"""The order and the times that the names of a sequence's frames spell out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

import numpy as np

from ....tracking_core.arrays import Floats

DIGITS = re.compile(r"[0-9]{1,30}")
_NANOSECONDS = 10**9
# Hours, minutes, seconds and a fraction: after a date, or with marks between them.
_CLOCKS = (
    re.compile(r"20\d\d\D?[01]\d\D?[0-3]\d\D{0,4}([0-2]\d)\D?([0-5]\d)\D?([0-5]\d)\D?(\d{1,9})(?!\d)", re.ASCII),
    re.compile(r"(?<!\d)(\d\d?)\D([0-5]\d)\D([0-5]\d)\D(\d{3,9})(?!\d)", re.ASCII),
)
_TIMECODE = re.compile(r"(?<!\d)(\d\d)\D([0-5]\d)\D([0-5]\d)\D(\d\d)\D*$", re.ASCII)
_DECIMAL = re.compile(r"(?<!\d)(\d{1,12})(?:[.,]|(?<=\d{10})\D)(\d{1,30})", re.ASCII)  # after Unix time, any mark
_TICKS_BY_LENGTH = {13: 1e-3, 16: 1e-6, 17: 1e-7, 18: 1e-7, 19: 1e-9}  # of the time since 1970, or Windows's since 1601
_USUAL_GAP, _GAPS = 1 / 30, (0.002, 1.0)  # seconds between frames


@dataclass(frozen=True)
class Numbering:
    """A number for each name, no two alike."""

    numbers: list[int]
    tick: float | None = None  # seconds to one, if they are times; None if they count frames

    def times(self, fps: float) -> Floats:
        """Seconds from the least number, in rising order."""
        first = min(self.numbers)
        counted = np.array([number - first for number in sorted(self.numbers)], float)
        return counted * self.tick if self.tick else counted / fps


def numbering_of(names: Sequence[str], fps: float) -> Numbering | None:
    """For names that differ only in their numbers. None if those do not put them in one row.

    A time goes before a count, and a later count before an earlier one.
    """
    for numbers in _spelt_times(names):
        if len(set(numbers)) == len(names) > 1 and _GAPS[0] <= median_low(_steps(numbers)) / _NANOSECONDS <= _GAPS[1]:
            return Numbering(numbers, 1 / _NANOSECONDS)
    columns = [list(map(int, column)) for column in zip(*map(DIGITS.findall, names), strict=False)]
    distinct = [Numbering(numbers, _tick(numbers, fps)) for numbers in columns if len(set(numbers)) == len(names)]
    return max(distinct[::-1], key=lambda numbering: bool(numbering.tick), default=None) or _by_timecode(names)


def _steps(numbers: Sequence[int]) -> list[int]:
    return [after - before for before, after in pairwise(sorted(numbers))]


def _spelt_times(names: Sequence[str]) -> Iterator[list[int]]:
    """Nanoseconds, for each way in which all the names can be read as a clock or as decimal seconds."""
    for pattern in (*_CLOCKS, _DECIMAL):
        parts = [match.groups() for name in names if (match := pattern.search(name))]
        if len(parts) < max(len(names), 2):
            continue
        seconds = [sum(int(part) * 60**place for place, part in enumerate(whole[::-1])) for *whole, _ in parts]
        fractions = [int(fraction[:9].ljust(9, "0")) for *_, fraction in parts]
        times = [whole * _NANOSECONDS + fraction for whole, fraction in zip(seconds, fractions, strict=True)]
        # In cam1.001 and cam1.002, and in cam1.8, cam1.9 and cam1.10, the digits after the point count frames.
        counts = _steps(list({int(fraction) for *_, fraction in parts}))
        runs_on = len(set(seconds)) > 1 and max(_steps(times)) < 4 * median_low(_steps(times))
        if runs_on or (median_low(counts or [0]) >= 8 and (len(set(seconds)) > 1 or pattern is not _DECIMAL)):
            yield times


def _tick(numbers: Sequence[int], fps: float) -> float | None:
    """Seconds to one of these numbers, if they rise too fast or too unevenly to be counting frames."""
    steps = _steps(numbers)
    usual = median_low(steps or [1])
    tick = _TICKS_BY_LENGTH.get(len(str(min(numbers))))
    if tick and _GAPS[0] <= usual * tick <= _GAPS[1]:
        return tick
    is_uneven = usual >= 8 and sum(step % usual != 0 for step in steps) > len(steps) / 10
    if is_uneven or usual > (fps / 2 if fps > 90 else 15):  # A high-speed camera's frames may be thinned that much.
        return min((1e-3, 1e-6, 1e-9), key=lambda tick: abs(np.log(usual * tick / _USUAL_GAP)))
    return None


def _by_timecode(names: Sequence[str]) -> Numbering | None:
    """Hours, minutes, seconds and frames, of which a second has as many as the names show."""
    codes = [list(map(int, match.groups())) for name in names if (match := _TIMECODE.search(name))]
    rate = max((frame for *_, frame in codes), default=0) + 1
    numbers = [((hour * 60 + minute) * 60 + second) * rate + frame for hour, minute, second, frame in codes]
    return Numbering(numbers) if len(set(numbers)) == len(names) else None
