"""The core's learned weights, which it cannot read itself."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ....tracking_core.learned.lifter import Lifter
from ....tracking_core.learned.locator import Locator
from ..files import ASSETS

if TYPE_CHECKING:
    from ....tracking_core.learned.outlines import OutlineLifter


@cache
def load_lifter() -> Lifter:
    with np.load(ASSETS / "lifter.npz") as weights:
        return Lifter(weights)


def load_outline_lifter() -> "OutlineLifter":
    from ....tracking_core.learned.outlines import OutlineLifter

    with np.load(ASSETS / "outlines.npz") as weights:
        return OutlineLifter(weights)


def load_locator() -> Locator:
    with np.load(ASSETS / "locator.npz") as weights:
        return Locator(weights)
