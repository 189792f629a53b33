"""The last second of a person's keypoints, which is what the lifter reads of a stream."""

from collections import deque
from dataclasses import fields, replace

import numpy as np

from ...learned.features import RATE
from ...learned.lifter import Lifted
from ...observations import Keypoints

FRAMES = 24


class Recent:
    def __init__(self) -> None:
        self._rows: deque[Keypoints] = deque()

    def add(self, row: Keypoints) -> None:
        """One frame's, later than all the others."""
        self._rows.append(row)
        while len(self._rows) > 1 and self._rows[1].times[0] < row.times[0] - FRAMES / RATE:
            self._rows.popleft()

    def window(self, time: float) -> Keypoints:
        """At the lifter's rate, up to these seconds. Before the first row, the person is taken to have held still."""
        rows = Keypoints(
            *(np.concatenate(column) for column in zip(*(vars(row).values() for row in self._rows), strict=True))
        )
        times = time + np.arange(1 - FRAMES, 1) / RATE
        return replace(rows.at(np.maximum(times, rows.times[0])), times=times)


def latest(lifted: Lifted) -> Lifted:
    """Its last frame alone."""
    arrays = (field.name for field in fields(lifted) if field.name != "focal")
    return replace(lifted, **{name: getattr(lifted, name)[-1:] for name in arrays})
