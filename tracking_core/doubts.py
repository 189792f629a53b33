"""The stretches of a performance that are worth a second look."""

import re

import numpy as np
from scipy.ndimage import binary_closing, find_objects, label

from .body.anatomy import LIMBS
from .take import Performance

_DOUBTFUL = 0.5  # confidence
_GAP, _SHORTEST = 0.3, 0.1  # seconds


def doubtful_stretches(performance: Performance, rate: float) -> list[tuple[int, int, str]]:
    """Each one's first and last frame in a take of `rate` frames a second, and what is in doubt."""
    low = performance.confidence < _DOUBTFUL
    doubtful = low.any(axis=1) | ~performance.seen
    doubtful |= binary_closing(doubtful, np.ones(max(1, round(_GAP * rate))))
    stretches = []
    for (frames,) in find_objects(label(doubtful)[0]):
        if frames.stop - frames.start < _SHORTEST * rate:
            continue
        limbs = [limb for limb, doubted in zip(LIMBS, low[frames].any(axis=0), strict=True) if doubted]
        what = "Whole body" if len(limbs) > 2 else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", ", ".join(limbs)).capitalize()
        unseen = not limbs or performance.seen[frames].mean() < 0.5
        stretches.append((frames.start, frames.stop - 1, "Not seen" if unseen else what))
    return stretches
