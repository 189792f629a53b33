"""Each piece of evidence's Jacobians give the gradient of its cost, for the poses and for the shared blocks."""

import numpy as np
import pytest

from limber.tracking_core.body.anatomy import ANGLE_NAMES, CONTACTS, DOF, LENGTHS, MARKERS
from limber.tracking_core.body.metaballs import PHYSIQUE, Physique
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.evidence.interface import BODY, Derivatives, camera_key
from limber.tracking_core.evidence.keypoints import KeypointEvidence
from limber.tracking_core.evidence.lifted import LiftedPixels, LiftedPose, LiftedTravel
from limber.tracking_core.evidence.priors.contacts import Floor, Planted
from limber.tracking_core.evidence.priors.flight import Flight
from limber.tracking_core.evidence.priors.posture import Posture
from limber.tracking_core.evidence.priors.smoothness import Smoothness, Stillness
from limber.tracking_core.evidence.priors.solid import Holding, Solid, Touching
from limber.tracking_core.evidence.priors.straight_knees import StraightKnees
from limber.tracking_core.learned.lifter import Lifted
from limber.tracking_core.observations import KEYPOINT_NAMES, Keypoints
from limber.tracking_core.rotations import to_matrix, unit

T, P, K = 5, len(MARKERS), len(KEYPOINT_NAMES)
FRAMES = np.arange(T)


def lifted(rng):
    return Lifted(
        pixels=rng.normal(400, 90, (T, P, 2)),
        pixel_sigmas=rng.uniform(20, 90, (T, P)),
        scales=np.full(T, 400),
        points=rng.normal(0, 0.2, (T, P, 3)),
        point_sigmas=rng.uniform(0.05, 0.2, (T, P, 3)),
        up=unit(rng.normal([0, -1, 0], 0.1, (T, 3))),
        up_sigmas=np.full(T, 0.1),
        velocity=rng.normal(0, 0.02, (T, 3)),
        velocity_sigmas=rng.uniform(0.01, 0.03, (T, 3)),
        still=rng.random((T, len(CONTACTS))),
        grounded=rng.random((T, len(CONTACTS))),
        shape=np.zeros((T, len(LENGTHS))),
        turn=np.zeros((T, 4)),
        presence=rng.random(T),
        axes=to_matrix(rng.normal(0, 0.3, (T, 3))),
        focal=900,
    )


EVIDENCE = {
    "keypoints": lambda rng: KeypointEvidence(
        0, Keypoints(FRAMES / 30, rng.normal(500, 90, (T, K, 2)), rng.random((T, K))), np.full(T, 2000)
    ),
    "pixels": lambda rng: LiftedPixels(0, lifted(rng), 0.7),
    "pose": lambda rng: LiftedPose(0, lifted(rng), 0.7),
    "travel": lambda rng: LiftedTravel(0, lifted(rng), 0.7),
    "at ease": lambda rng: StraightKnees(rng.random(T)),
    "posture": lambda rng: Posture(0.3),
    "smoothness": lambda rng: Smoothness(0.05),
    "stillness": lambda rng: Stillness(rng.uniform(1, 9, T), rng.uniform(1, 9, T)),
    "planted": lambda rng: Planted(rng.uniform(0, 50, (T, len(CONTACTS))), 0.1),
    "floor": lambda rng: Floor(rng.uniform(0, 9, (T, len(CONTACTS))), np.full((T, 1), 5)),
    "flight": lambda rng: Flight(rng.uniform(0, 0.1, T), 30),
}
# These hold the body's shape.
OF_FLESH = {
    "solid": lambda rng: Solid(0.02),
    "touching": lambda rng: Touching(rng.integers(8, size=(T, 2)), rng.uniform(1, 20, (T, 2))),
    "holding": lambda rng: Holding(rng.integers(8, size=(T, 2)), rng.uniform(1, 20, (T, 2))),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", EVIDENCE | OF_FLESH)
def test_gradient_matches_finite_differences(name, seed):
    rng = np.random.default_rng(seed)
    evidence, states = (EVIDENCE | OF_FLESH)[name](rng), rng.normal(0, 0.08, (T, DOF))
    states[:, :3] += [0, 4, 0.8]
    states[:, 6 + ANGLE_NAMES.index("LeftArmRaise")] -= 1.9  # a forearm in the belly
    shared = {BODY: Skeleton(1.7, rng.normal(0, 0.05, len(LENGTHS))), PHYSIQUE: Physique()}
    shared[camera_key(0)] = Camera.usual((1280, 720)).stepped(rng.normal(0, 0.1, 7))
    part = evidence.residuals(shared[BODY].pose(states), FRAMES, shared, Derivatives.ALL)

    def slope(steps, shared_steps):
        costs = []
        for size in (1e-6, -1e-6):
            moved = shared | {key: shared[key].stepped(size * step) for key, step in shared_steps.items()}
            posed = moved[BODY].pose(moved[BODY].step(states, size * steps))
            costs.append(evidence.residuals(posed, FRAMES, moved, Derivatives.NONE).cost.sum())
        return (costs[0] - costs[1]) / 2e-6

    assert part.cost.sum() > 0.1
    steps = rng.normal(size=(T, DOF))
    runs = np.hstack([steps[k : k + len(part.cost)] for k in range(evidence.span)])
    expected = 0 if part.by_pose is None else np.einsum("nr,nrd,nd->", part.values, part.by_pose, runs)
    assert slope(steps, {}) == pytest.approx(expected, rel=1e-3, abs=1e-3)
    for key, size in ((BODY, len(LENGTHS)), (camera_key(0), 7)) if name in EVIDENCE else ():
        step = rng.normal(size=size)
        expected = np.einsum("nr,nrs,s->", part.values, part.by_shared[key], step) if key in part.by_shared else 0
        assert slope(0 * steps, {key: step}) == pytest.approx(expected, rel=1e-3, abs=1e-3)
