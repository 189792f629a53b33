"""Registration of a take that is nearly solved, kept as a few numbers a frame so that the pictures can be let go.

The template is cut into patches about a hand wide. Each is registered in the picture by Gauss-Newton, coarse to fine,
which gives its place and that place's covariance. That is done against the template's own colours, which hold the body
to one appearance, and against those of the frame before, which gives its motion to a fraction of a pixel.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..body.metaballs import SoftBody
from ..cameras.camera import Camera
from ..products import product
from ..sensing.pictures import Pictures
from .misfit import as_residuals, pixel_misfit
from .samples import Placed, Template, cells_of

_SIDE, _SLACK = 0.085, 0.02  # body heights: of a patch, and how far it may have slipped in the rough take
_KEPT = 56  # patches a frame
_FROM_FRAME_TO_FRAME = 0.3  # standard deviations of tone: far less changes in a moment than over a take


@dataclass(frozen=True)
class Patches:
    """Where K patches were seen in each of S frames: `roots · pixel = targets`, to within one.

    For motion, the pixel is the difference from the frame given to a later one.
    """

    frames: Ints  # (S,)
    bones: Ints  # (S, K)
    offsets: Floats  # (S, K, 3), in the bones' frames
    roots: Floats  # (S, K, 2, 2): of the inverse covariances
    targets: Floats  # (S, K, 2)

    @classmethod
    def joined(cls, parts: Sequence["Patches"]) -> "Patches":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def only(self, kept: Bools) -> "Patches":
        return Patches(*(values[kept] for values in vars(self).values()))


@dataclass(frozen=True)
class Placement:
    """A patched of P patches on N rough poses, and the pictures in which to find it."""

    frames: Ints  # (N,)
    levels: Sequence[Pictures]
    placed: Placed  # its samples
    middles: Floats  # (N, P, 2): its patches' pixels


@dataclass(frozen=True)
class PatchedTemplate:
    """A template of S samples, cut into P patches."""

    template: Template
    shares: Floats  # (S, P): 1 where the sample is in the patch
    bones: Ints  # (P,)
    offsets: Floats  # (P, 3)

    @classmethod
    def of(cls, template: Template, height: float) -> "PatchedTemplate":
        cells = cells_of(template.bones, template.offsets + _SIDE * height / 2, _SIDE * height)
        shares = np.eye(cells.max() + 1, dtype=np.float32)[cells]
        return cls(
            template, shares, template.bones[shares.argmax(0)], shares.T @ template.offsets / shares.sum(0)[:, None]
        )

    def places(self, placement: Placement) -> Patches:
        """In each of the N frames, by the template's own colours."""
        template, placed = self.template, placement.placed
        own, weights = template.tones[placed.samples], placed.clarity * template.reliability[placed.samples]
        moments = self._descend(placement, slice(None), [own] * len(placement.levels), template.sigmas, weights)
        return self._kept(placement.frames, placement.middles, moments)

    def motions(self, placement: Placement) -> Patches:
        """From each of the first N − 1 frames to the next."""
        frames, placed = placement.frames[:-1], placement.placed
        before = [level.read(frames, placed.pixels[:-1])[0] for level in placement.levels]
        weights = np.minimum(placed.clarity[1:], placed.clarity[:-1])
        moments = self._descend(placement, slice(1, None), before, _FROM_FRAME_TO_FRAME, weights)
        return self._kept(frames, np.diff(placement.middles, axis=0), moments)

    def placement(self, body: SoftBody, camera: Camera, levels: Sequence[Pictures], frames: Ints) -> Placement:
        """Where the body's N rough poses put the patched in `frames`. `levels` are the pictures from coarse to fine."""
        posed, placed = body.posed, self.template.placed(body, camera, frames)
        placed = replace(placed, clarity=placed.clarity * levels[-1].cover(frames, placed.pixels))
        turned = np.einsum("npab,pb->npa", posed.rotations[:, self.bones], self.offsets)
        return Placement(frames, levels, placed, camera.project(posed.positions[:, self.bones] + turned, frames))

    def _descend(
        self, placement: Placement, rows: slice, tones: Sequence[Floats], sigmas: Floats | float, weights: Floats
    ) -> Floats:
        """The moments (5, n, P) of each patch in n of the frames about its rough place, taken where it slides to."""
        frames, shares = placement.frames[rows], self.shares[placement.placed.samples]
        shifts, slack = np.zeros((2, len(frames), len(self.bones)), np.float32), _SLACK * placement.levels[-1].span
        for level, expected in zip(placement.levels, tones, strict=True):
            pixels = placement.placed.pixels[rows] + np.moveaxis(product(shifts, shares.T), 0, -1)
            moments = product(pixel_misfit(level, frames, pixels, expected, sigmas, weights)[1], shares)
            xx, xy, yy, x, y = moments
            x -= xx * shifts[0] + xy * shifts[1]
            y -= xy * shifts[0] + yy * shifts[1]
            xx, yy = xx + slack**-2, yy + slack**-2  # A plain patch stays where it is, and an edge does along itself.
            shifts = (np.array([xy * y - yy * x, xy * x - xx * y]) / (xx * yy - xy * xy)).astype(np.float32)
        return moments

    def _kept(self, frames: Ints, pixels: Floats, moments: Floats) -> Patches:
        """The patches that say the most, given their rough pixels (N, P, 2)."""
        best = np.argsort(-moments[0] - moments[2], 1)[:, :_KEPT]
        rows = np.arange(len(frames))[:, None]
        values, roots = as_residuals(moments[:, rows, best])
        targets = (roots @ pixels[rows, best, :, None])[..., 0] - values
        return Patches(frames, self.bones[best].astype(np.int8), self.offsets[best].astype(np.float32), roots, targets)
