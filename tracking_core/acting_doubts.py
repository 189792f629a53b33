"""The stretches in which a hand or the face is worth a second look."""

import numpy as np
from scipy.ndimage import binary_closing, find_objects, label

from .take import Performance, Take, rate_of

_DOUBTFUL = 0.3  # confidence
_GAP, _SHORTEST = 0.3, 0.3  # seconds
_NAMES = ("Left hand", "Right hand", "Face")


def doubtful_parts(take: Take, performance: Performance) -> list[tuple[int, int, str]]:
    """Each one's first and last frame and what is in doubt, as in `doubts`. Where nobody is seen, that says enough."""
    rate, stretches = rate_of(take.times), []
    for name, part in zip(_NAMES, performance.parts, strict=True):
        if part is None:
            continue
        low = (part.confidence < _DOUBTFUL) & performance.seen
        for (frames,) in find_objects(label(low | binary_closing(low, np.ones(max(1, round(_GAP * rate)))))[0]):
            if frames.stop - frames.start >= _SHORTEST * rate:
                unread = (part.confidence[frames] == 0).mean() > 0.5
                stretches.append((frames.start, frames.stop - 1, name + " not seen" * bool(unread)))
    return sorted(stretches)
