"""The stretches of a performance that are worth a second look."""

import re

import numpy as np
from scipy.ndimage import binary_closing, find_objects, label

from .arrays import Bools
from .body.anatomy import LIMB_ENDS, LIMBS
from .take import Performance, Take, rate_of

_DOUBTFUL = 0.5  # confidence
_GAP, _SHORTEST = 0.3, 0.1  # seconds
NOT_SEEN = "Not seen"


def doubtful_stretches(take: Take, performance: Performance) -> list[tuple[int, int, str]]:
    """Each one's first and last frame, and what is in doubt. A limb that is outside the picture is no doubt."""
    rate, low = rate_of(take.times), (performance.confidence < _DOUBTFUL) & limbs_in_picture(take, performance)
    doubtful = low.any(axis=1) | ~performance.seen
    doubtful |= binary_closing(doubtful, np.ones(max(1, round(_GAP * rate))))
    stretches = []
    for (frames,) in find_objects(label(doubtful)[0]):
        if frames.stop - frames.start < _SHORTEST * rate:
            continue
        limbs = [limb for limb, doubted in zip(LIMBS, low[frames].any(axis=0), strict=True) if doubted]
        what = "Whole body" if len(limbs) > 2 else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", ", ".join(limbs)).capitalize()
        unseen = not limbs or performance.seen[frames].mean() < 0.5
        stretches.append((frames.start, frames.stop - 1, NOT_SEEN if unseen else what))
    return stretches


def limbs_in_picture(take: Take, performance: Performance) -> Bools:
    """(T, LIMBS): whether some view has both the middle and the end of the limb within its frame."""
    frames, ends = (
        np.arange(len(take.times)),
        performance.skeleton.pose(performance.states).markers[:, LIMB_ENDS.ravel()],
    )
    inside = [np.abs(view.camera.project(ends, frames) / view.camera.size - 0.5) < 0.5 for view in take.views]
    return np.asarray(np.reshape(inside, (len(inside), len(frames), len(LIMBS), -1)).all(-1).any(0))
