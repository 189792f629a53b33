"""The user's word on where a joint is, or how a bone is turned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...body.model import Posed
from ..interface import Derivatives, Residuals, Shared, squared


class Pin(NamedTuple):
    """`direction · point = value` in one frame. The point is a bone's head or, for a turn, the bone's `axis`."""

    frame: int
    bone: int
    direction: Floats  # (3,), over the standard deviation, as is `value`
    value: float
    axis: Floats = np.zeros(3)


@dataclass(frozen=True)
class Pins:
    pins: Sequence[Pin]

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        here = [pin for pin in self.pins if frames.min() <= pin.frame <= frames.max()]
        if not here:
            return squared(np.zeros((len(frames), 1)))
        when, bones, directions, targets, axes = (np.array(column) for column in zip(*here, strict=True))
        active, places = frames[:, None] == when, ~axes.any(1, keepdims=True)
        points = places * posed.positions[:, bones] + (posed.rotations[:, bones] @ axes[..., None])[..., 0]
        directions = directions * active[..., None]
        values = (directions * points).sum(-1) - targets * active
        if not derivatives:
            return squared(values)
        wrenches = np.concatenate([np.cross(points, directions), places * directions], -1)
        return squared(values, posed.wrench_jacobian(bones, wrenches)[..., : posed.linkage.dof])
