"""A whole performer, frame by frame: the body, with the hands and the face that turn its wrists and head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ...body.anatomy import LIMBS
from ...body.articulation import POSITION, ROTATION
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...readings import Readings
from ...take import Hypotheses, Part, Performance
from ..acting.steering import STEERED, guides, turning
from ..presets import Search
from .body import BodyFilter
from .parts import PartFilter

_EASE = 0.12  # seconds for a part to take over its bone, or to let go of it


@dataclass(frozen=True)
class Moment:
    """All that is known of the performer just after one frame."""

    time: float
    skeleton: Skeleton
    state: Floats  # (dof,); a standing pose until a body has been seen
    parts: tuple[Floats | None, ...]  # the left hand's state, the right's and the face's; None until it has been read
    planted: Bools  # (CONTACTS,)
    camera: Camera
    seen: Bools  # (4,): whether the body and each part are in view


class Performer:
    def __init__(self, body: BodyFilter, search: Search) -> None:
        self.body, skeleton = body, body.skeleton
        self._parts = [PartFilter(part, skeleton.height, search) for part in range(len(STEERED))]
        self._shares, self._time = np.zeros(len(STEERED)), -np.inf
        self._standing = np.concatenate([np.zeros(ROTATION.stop), skeleton.anatomy.usual[0]])
        self._standing[POSITION] = skeleton.rest_heads[0]

    def advance(self, time: float, has_body: bool, readings: Sequence[Readings | None]) -> Moment:
        """Once the `body` has taken in the frame of these seconds, with that frame's readings of the parts."""
        body, seconds, self._time = self.body, time - self._time, time
        state = (self._standing if body.state is None else body.state)[None]
        is_acting = any(readings) or any(each.is_moving for each in self._parts)
        bones = guides(body.skeleton, state)[:, 0] if is_acting and body.state is not None else [None] * len(STEERED)
        parts = [
            each.advance(time, reading, body.camera, bone)
            for each, reading, bone in zip(self._parts, readings, bones, strict=True)
        ]
        seen = np.array([each.is_seen for each in self._parts])
        self._shares += (seen - self._shares) * min(seconds / _EASE, 1)
        for index, (part, share) in enumerate(zip(parts, self._shares, strict=True)):
            if part is not None and share > 0.01:
                state = state + share * turning(body.skeleton, state, index, part[None, ROTATION])
        planted = body.still > 0.5
        return Moment(time, body.skeleton, state[0], tuple(parts), planted, body.camera, np.insert(seen, 0, has_body))


def as_shown(moments: Sequence[Moment], times: Floats) -> Performance:
    """At each of `times` (T,), the latest moment up to then. A body or part not known yet has its first pose."""
    rows = np.searchsorted([each.time for each in moments], times + 0.25 * (times[1] - times[0])) - 1
    seen = np.array([each.seen for each in moments])

    def held(values: Sequence[Floats | None], index: int) -> Floats:
        return np.array([values[row] for row in np.maximum(rows, seen[:, index].argmax())])

    states = held([each.state for each in moments], 0)
    left, right, face = (
        Part(held([each.parts[k] for each in moments], k + 1), 1.0 * seen[rows, k + 1])
        if seen[:, k + 1].any()
        else None
        for k in range(len(STEERED))
    )
    return Performance(
        moments[-1].skeleton,
        states,
        seen[rows].any(1),
        planted=np.array([moments[row].planted for row in rows]),
        confidence=np.repeat(1.0 * seen[rows, :1], len(LIMBS), 1),
        hypotheses=Hypotheses(states[:, None], np.zeros((len(times), 1))),
        keypoints=(None,),
        hands=(left, right),
        face=face,
        has_body=bool(seen[:, 0].any()),
    )
