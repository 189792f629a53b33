"""A template on the 2D figure, as in Cham and Rehg's paper: a strip of the first frame's pixels on each link."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.prismatic import LENGTHS, LINKS, STARTS, Figure, PosedFigure
from ..sensing.pictures import Pictures
from ..templates.misfit import as_residuals, pixel_misfit
from .interface import Derivatives, Residuals, Shared, squared

# In body heights: half a strip's width. Then how many samples it has along and across, and how far it reaches.
_STRIPS = {"Spine": (0.06, 10, 5, 1.1), "Head": (0.035, 6, 3, 1.5), "Arm": (0.016, 6, 3, 1.0)}
_STRIPS |= {
    "ForeArm": (0.012, 9, 3, 1.5),
    "UpLeg": (0.03, 9, 3, 1.0),
    "Leg": (0.02, 9, 3, 1.0),
    "Foot": (0.012, 4, 3, 1.1),
}
_KINDS = [link.name.removeprefix("Left").removeprefix("Right") for link in LINKS]
_SAMPLES = np.array(
    [
        (link, reach * (step + 0.5) / along, across)
        for link, kind in enumerate(_KINDS)
        for width, along, count, reach in [_STRIPS.get(kind, (0, 0, 0, 0))]
        for step in range(along)
        for across in np.linspace(-width, width, count)
    ]
)
_LINKS, _ALONG, _ACROSS = _SAMPLES[:, 0].astype(int), _SAMPLES[:, 1], _SAMPLES[:, 2]
_COVERS = np.array([1.3 * _STRIPS.get(kind, [0])[0] for kind in _KINDS])


def _shown(posed: PosedFigure, pixels: Floats, depths: Floats) -> Floats:
    """(N, R): 0 for the samples that a nearer link covers, and otherwise 1."""
    starts = posed.joints[:, None, STARTS]
    spans, offsets = posed.joints[:, None, 1:] - starts, pixels[:, :, None] - starts
    along = (offsets * spans).sum(-1) / ((spans * spans).sum(-1) + 1e-9)
    inside = (
        (along > 0)
        & (along < 1)
        & (np.linalg.norm(offsets - along[..., None] * spans, axis=-1) < posed.scale * _COVERS)
    )
    return 1.0 - (inside & (depths < depths[_LINKS, None])).any(2)


@dataclass(frozen=True)
class FlatRegistration:
    """The pixel likelihood of `templates.misfit`. The figure has no depth, so its links keep their first order."""

    pictures: Pictures
    tones: Floats  # (R, 3)
    reliability: Floats  # (R,)
    depths: Floats  # (L,), of which only the order matters
    weight: float = 1.0  # of one sample, in independent readings

    span = 1

    @classmethod
    def of(cls, pictures: Pictures, frame: int, joints: Floats, scale: float, depths: Floats) -> "FlatRegistration":
        """With the colours under joints (J, 2) in one frame, where a body height is `scale` pixels."""
        figure = Figure(scale)
        posed = figure.pose(figure.states_of(joints[None]))
        pixels = posed.points(_LINKS, _ALONG, _ACROSS)[0]
        return cls(pictures, pictures.read(np.array([frame]), pixels)[0][0], _shown(posed, pixels, depths)[0], depths)

    def residuals(self, posed: PosedFigure, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        pixels, jacobians = posed.points(_LINKS, _ALONG, _ACROSS)
        weights = self.weight * self.reliability * _shown(posed, pixels, self.depths)
        costs, moments = pixel_misfit(self.pictures, frames, pixels, self.tones, 1.0, weights)
        values, roots = as_residuals(moments)
        values = values.reshape(len(costs), -1)
        return Residuals(costs, values, (roots @ jacobians).reshape(*values.shape, -1) if derivatives else None)


@dataclass(frozen=True)
class UsualLengths:
    """`(length − first length) / σ`. In plain clothes, pixels alone cannot say where along a limb its joints are."""

    lengths: Floats  # (L,), in body heights
    sigma: float = 0.012

    span = 1

    def residuals(self, posed: PosedFigure, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        slopes = np.eye(posed.states.shape[1])[LENGTHS] / self.sigma
        values = (posed.states[:, LENGTHS] - self.lengths) / self.sigma
        return squared(values, np.broadcast_to(slopes, (len(values), *slopes.shape)) if derivatives else None)
