"""Starting with no detector: from a pose that the user has set."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.anatomy import BONE_NAMES, LENGTHS, both_sides
from ...body.articulation import POSITION, ROTATION
from ...body.metaballs import PHYSIQUE
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...evidence.interface import BODY, Evidence, Shared
from ...evidence.priors.pose_prior import PosePrior
from ...evidence.priors.posture import Posture
from ...evidence.user.joints import GivenJoints
from ...filters.problem import Problem
from ...rotations import best_rotation, compose, to_vector
from ...sensing.outlines import Silhouettes
from ...sensing.pictures import Pictures
from ...solvers.smoother import BlockPrior, Estimate, Smoother
from ...templates.character import height_of
from ..block_priors import physique_prior
from ..filtering import skeleton_problem
from .search import settle

_GIRDLES = [BONE_NAMES.index(name) for name in both_sides("UpLeg", "Arm")]


@dataclass(frozen=True)
class MaskedView:
    """What a fixed camera's T frames show of one figure."""

    camera: Camera
    pictures: Pictures
    silhouettes: Silhouettes  # with gaps


def posed_as(joints: Floats, shared: Shared, poses: Floats, own_lengths: bool) -> Estimate:
    """The state (1, dof) with these bones' heads (J, 3); with `own_lengths`, on a skeleton made to measure."""
    skeleton = Skeleton(height_of(joints)) if own_lengths else shared[BODY]
    shared, seeds = {**shared, BODY: skeleton}, poses.copy()
    girdles = skeleton.pose(seeds).positions[:, _GIRDLES]
    turns = best_rotation(girdles - girdles.mean(1, keepdims=True), joints[_GIRDLES] - joints[_GIRDLES].mean(0))
    seeds[:, POSITION], seeds[:, ROTATION] = (
        joints[_GIRDLES[::2]].mean(0),
        compose(to_vector(turns), seeds[:, ROTATION]),
    )
    evidence: list[Evidence[Any]] = [GivenJoints(joints[None]), Posture(0.2), PosePrior.of(poses, 0.5)]
    estimate = Estimate(settle(skeleton_problem(shared, 1).weighing(evidence), 0, seeds, poses[::4], 2)[:1], shared)
    priors = {BODY: BlockPrior(skeleton, np.eye(len(LENGTHS)) / 0.1)} if own_lengths else {}
    return Smoother(evidence, priors).solve(estimate, 8)


def with_widths(estimate: Estimate, frame: int, problem: Problem) -> Estimate:
    """The state (1, dof) of one frame, on a body as stout as the problem's evidence shows it there."""
    joints = estimate.shared[BODY].pose(estimate.states).positions
    held = GivenJoints(np.broadcast_to(joints, (problem.frames, *joints.shape[1:])))
    return Smoother([*problem.evidence, held], {PHYSIQUE: physique_prior(0.5)}, frame).solve(estimate, 6)
