"""The metaball body is solid: limbs stay out of the trunk, the head and one another, and a hand that touches stays."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...body.anatomy import BONE_NAMES, both_sides
from ...body.metaballs import BALL_BONES, SKIN_RADIUS, SoftBody
from ...body.model import Posed
from ..interface import Derivatives, Residuals, Shared, cauchy, soft_absolute
from ..markers import body_residuals
from ..skin import soft_body, subset

_NAMES = np.array(BONE_NAMES)[BALL_BONES]  # of each metaball's bone
_FIRM = 0.8  # the share of their radii that two parts keep when pressed together; flesh and clothes give the rest


def _may_meet(mover: str, obstacle: str) -> bool:
    """Neighbours along a limb always overlap."""
    side = "Left" if mover.startswith("Left") else "Right"
    is_leg, own = obstacle.endswith(("Leg", "Foot", "ToeBase")), obstacle.startswith(side)
    if mover.endswith(("ForeArm", "Hand")):
        return is_leg or not own
    return is_leg and not own


_MOVERS = np.flatnonzero(np.isin(_NAMES, both_sides("ForeArm", "Hand", "Leg", "Foot")))
_MEETS = np.array([[_may_meet(mover, obstacle) for obstacle in _NAMES] for mover in _NAMES])
HANDS = np.array([np.flatnonzero(name == _NAMES)[0] for name in both_sides("Hand")])  # their metaballs


@dataclass(frozen=True)
class Gaps:
    """From R metaballs of each of N poses to the skins of others."""

    obstacles: Ints  # (N, R)
    gaps: Floats  # (N, R): metres; negative within
    normals: Floats  # (N, R, 3): the gaps' derivatives by the movers' centres

    @classmethod
    def between(cls, body: SoftBody, movers: Ints, obstacles: Ints, firmness: float = 1.0) -> "Gaps":
        """For `movers` (R,), each taken as a sphere, and their `obstacles` (N, R)."""
        poses = np.arange(len(obstacles))[:, None]
        rotations = body.posed.rotations[poses, BALL_BONES[obstacles]]
        local = np.einsum("nrab,nra->nrb", rotations, body.centres[:, movers] - body.centres[poses, obstacles])
        radii = _reach(body, movers, firmness)[np.arange(len(movers)), obstacles]
        ratios, thinnest = np.linalg.norm(local / radii, axis=-1) + 1e-9, radii.min(-1)
        normals = np.einsum("nrab,nrb->nra", rotations, local / radii**2) * (thinnest / ratios)[..., None]
        return cls(obstacles, (ratios - 1) * thinnest, normals)

    @classmethod
    def nearest(cls, body: SoftBody, movers: Ints, firmness: float = 1.0, allowed: Bools | bool = True) -> "Gaps":
        """To the nearest of the obstacles that are `allowed` (N, R, M)."""
        rotations = body.posed.rotations[:, BALL_BONES].astype(np.float32)
        local = (body.centres[:, None, movers] - body.centres[:, :, None]).astype(np.float32) @ rotations
        radii = _reach(body, movers, firmness)
        inside = local.swapaxes(1, 2) / radii
        gaps = (np.sqrt(np.einsum("nrma,nrma->nrm", inside, inside)) - 1) * radii.min(-1)
        return cls.between(body, movers, np.where(_MEETS[movers] & allowed, gaps, np.inf).argmin(2), firmness)

    def jacobian(self, body: SoftBody, movers: Ints, weights: Floats) -> Floats:
        """Derivatives (N, R, parameters) of `weights` (N, R) times the gaps. The metaballs' sizes are held."""
        posed, poses = body.posed, np.flatnonzero(weights.any(1))
        rows = np.zeros((*weights.shape, posed.linkage.drives.shape[1]), np.float32)
        if len(poses):
            some, points = subset(posed, poses), body.centres[poses][:, movers]
            directions = (self.normals * weights[..., None])[poses]
            rows[poses] = some.jacobian(BALL_BONES[movers], points, directions)
            rows[poses] -= some.jacobian(BALL_BONES[self.obstacles[poses]], points, directions)
        rows[..., posed.linkage.dof :] = 0
        return rows


def _reach(body: SoftBody, movers: Ints, firmness: float) -> Floats:
    """(R, M, 3): each obstacle's radii, with each mover's thickness added."""
    radii: Floats = np.float32(firmness * SKIN_RADIUS) * (body.radii + body.radii[movers].min(1)[:, None, None])
    return radii


@dataclass(frozen=True)
class Solid:
    """`depth / σ` of each metaball of the forearms, hands, shins and feet, in the one that it is deepest in."""

    sigma: float  # metres

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        body = soft_body(posed, shared)
        found = Gaps.nearest(body, _MOVERS, _FIRM)
        errors = np.minimum(found.gaps, 0)[..., None] / self.sigma
        cost, robust = soft_absolute(errors, 2)
        by_frames = [found.jacobian(body, _MOVERS, (robust * (errors < 0))[..., 0] / self.sigma)] if derivatives else []
        return body_residuals(posed, cost, errors * robust, by_frames)


@dataclass(frozen=True)
class Touching:
    """`gap / σ` from each hand to the metaball that it touches, under a Cauchy loss."""

    obstacles: Ints  # (T, hands)
    weights: Floats  # (T, hands): 1 / σ, per metre

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        body, weights = soft_body(posed, shared), self.weights[frames]
        found = Gaps.between(body, HANDS, self.obstacles[frames])
        errors = (found.gaps * weights)[..., None]
        cost, robust = cauchy(errors, 2.5)
        by_frames = [found.jacobian(body, HANDS, robust[..., 0] * weights)] if derivatives else []
        return body_residuals(posed, cost, errors * robust, by_frames)


@dataclass(frozen=True)
class Holding:
    """`a hand's step to the next frame, in the frame of the part that it rests by / σ`, under a Cauchy loss."""

    obstacles: Ints  # (T, hands)
    weights: Floats  # (T, hands): 1 / σ in frames per metre, for the step that begins at each frame

    span = 2

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        hands, weights = soft_body(posed, shared).centres[:, HANDS], self.weights[frames[:-1], :, None]
        bones, steps = BALL_BONES[self.obstacles[frames[:-1]]], np.arange(len(frames) - 1)
        ends = [(poses, posed.rotations[poses[:, None], bones]) for poses in (steps, steps + 1)]
        before, after = (
            np.einsum("nhab,nha->nhb", rotations, hands[poses] - posed.positions[poses[:, None], bones])
            for poses, rotations in ends
        )
        cost, robust = cauchy((after - before) * weights, 3)
        weights, by_frames = weights * robust, []
        for (poses, rotations), sign in zip(ends, (-1, 1), strict=True) if derivatives else ():
            some, points = subset(posed, poses), hands[poses].repeat(3, 1)
            directions = (sign * weights[..., None] * rotations.swapaxes(2, 3)).reshape(points.shape)
            rows = some.jacobian(BALL_BONES[HANDS].repeat(3), points, directions)
            by_frames.append(rows - some.jacobian(bones.repeat(3, 1), points, directions))
            by_frames[-1][..., posed.linkage.dof :] = 0
        return body_residuals(posed, cost, (after - before) * weights, by_frames)
