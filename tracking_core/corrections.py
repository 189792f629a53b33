"""What the user tells the solver: corrections to single frames or stretches, and the feel of the whole take."""

import math
from dataclasses import dataclass

from .body.anatomy import BONE_NAMES, SIDES
from .errors import InputError

SWAPPABLE = ("legs", "arms", "body")

# For each kind: the targets that it takes, and how many values.
KINDS = {
    "place": (BONE_NAMES, 3),  # the bone's head is at this point of the world
    "drag": (BONE_NAMES, 2),  # the bone's head is over this pixel of `view`
    "turn": (BONE_NAMES, 3),  # the bone is turned from its rest by this rotation vector, in the world
    "hypothesis": (("",), 1),  # the mode of this number is the right one
    "swap": (SWAPPABLE, 0),  # left and right are mixed up; for the body, so are front and back
    "plant": (SIDES, 0),  # this foot stays put
    "free": (SIDES, 0),  # this foot may move
}


@dataclass(frozen=True)
class Correction:
    """Holds from the take's frame `first` to `last`, both included. Pins and hypotheses use `first` alone."""

    kind: str
    first: int
    last: int
    target: str = ""
    values: tuple[float, ...] = ()
    view: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"unknown correction {self.kind!r}; the kinds are {', '.join(KINDS)}")
        targets, count = KINDS[self.kind]
        if self.target not in targets:
            raise InputError(f"cannot {self.kind} {self.target!r}; the choices are {', '.join(targets)}")
        if len(self.values) != count or not all(map(math.isfinite, self.values)):
            raise InputError(f"a {self.kind!r} correction takes {count} finite numbers")
        if not 0 <= self.first <= self.last:
            raise InputError(f"a correction cannot run from frame {self.first} to {self.last}")

    @property
    def frames(self) -> slice:
        return slice(self.first, self.last + 1)


@dataclass(frozen=True)
class Feel:
    """Multiples of the usual strength; 0 turns each off."""

    smoothness: float = 1.0
    foot_lock: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 <= strength <= 10 for strength in (self.smoothness, self.foot_lock)):
            raise InputError("smoothness and foot lock run from 0 to 10")
