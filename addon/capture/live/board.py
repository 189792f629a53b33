"""A file that Blender and the worker both map into memory: the latest pose and picture, and what the user wishes.

It holds only the present, so nothing can pile up in it.
"""

from enum import IntEnum
from pathlib import Path

import numpy as np

from ....tracking_core.body.anatomy import DOF, LENGTHS
from ....tracking_core.body.face import CHANNELS
from ....tracking_core.body.hand import FINGER_ANGLES

PICTURE_SIDE = 256  # pixels, along the longer one
SHOWN = np.dtype(
    [
        ("height", "f8"),
        ("shape", "f8", len(LENGTHS)),
        ("state", "f8", DOF),
        ("fingers", "f8", (2, len(FINGER_ANGLES))),
        ("face", "f8", len(CHANNELS)),
        ("known", "?", 4),  # whether the body, each hand and the face have been seen yet
        ("picture_size", "i4", 2),
        ("picture", "u1", (PICTURE_SIDE, PICTURE_SIDE, 3)),  # in its top left corner
    ]
)
_WHOLE = np.dtype([("writes", "i8"), ("wish", "i8"), ("shown", SHOWN)])


class Wish(IntEnum):
    WATCH = 0
    RECORD = 1
    STOP = 2


class Board:
    def __init__(self, path: Path) -> None:
        """Whoever opens it first makes it."""
        self._memory = np.memmap(path, _WHOLE, "r+" if path.exists() else "w+", shape=())
        self._read = 0

    @property
    def wish(self) -> Wish:
        return Wish(int(self._memory["wish"]))

    @wish.setter
    def wish(self, wish: Wish) -> None:
        self._memory["wish"] = wish

    def write(self, shown: np.ndarray) -> None:
        """One record of SHOWN. The count is odd meanwhile."""
        self._memory["writes"] += 1
        self._memory["shown"] = shown
        self._memory["writes"] += 1

    def news(self) -> np.ndarray | None:
        """A copy of the record, unless it has been read before or is being written."""
        before = int(self._memory["writes"])
        if before == self._read or before % 2:
            return None
        shown = np.array(self._memory["shown"])
        if self._memory["writes"] != before:
            return None
        self._read = before
        return shown
