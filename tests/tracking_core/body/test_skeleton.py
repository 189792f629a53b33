import numpy as np
import pytest

from limber.tracking_core.body.anatomy import ANGLE_NAMES, BONE_NAMES, DOF, LENGTHS, MARKER_NAMES, PARENTS
from limber.tracking_core.body.skeleton import Skeleton


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def test_jacobians_match_finite_differences(rng):
    skeleton, states = Skeleton(1.6, rng.normal(0, 0.1, len(LENGTHS))), rng.normal(0, 0.8, (4, DOF))
    step = rng.normal(0, 1e-6, DOF + len(LENGTHS))
    posed = skeleton.pose(states)
    moved = skeleton.stepped(step[DOF:]).pose(skeleton.step(states, step[:DOF]))
    np.testing.assert_allclose(posed.marker_jacobians @ step, moved.markers - posed.markers, atol=1e-10)


def test_difference_undoes_step(rng):
    states, steps = rng.normal(0, 1.5, (6, DOF)), rng.normal(0, 0.5, (6, DOF))
    np.testing.assert_allclose(Skeleton().difference(Skeleton().step(states, steps), states), steps, atol=1e-9)


def test_keyed_rotations_put_every_joint_where_the_state_has_it(rng):
    skeleton, states = Skeleton(1.9, rng.normal(0, 0.1, len(LENGTHS))), rng.normal(0, 0.6, (3, DOF))
    rotations, heads = skeleton.joint_rotations(states), [states[:, :3]]
    for bone, parent in enumerate(PARENTS[1:], 1):
        rotations[:, bone] = rotations[:, parent] @ rotations[:, bone]
        heads.append(heads[parent] + rotations[:, parent] @ skeleton.offsets[bone])
    posed, hand = skeleton.pose(states), BONE_NAMES.index("LeftHand")
    np.testing.assert_allclose(np.stack(heads, 1), posed.positions, atol=1e-12)
    np.testing.assert_allclose(rotations[:, hand], posed.rotations[:, hand], atol=1e-12)


def test_at_rest_it_stands_on_the_floor_and_is_as_tall_as_asked():
    skeleton, state = Skeleton(1.83), np.zeros((1, DOF))
    state[0, :3] = skeleton.rest_heads[0]
    heights = skeleton.pose(state).markers[0, :, 2]
    assert (heights.min(), heights.max()) == pytest.approx((0, 1.83))


@pytest.mark.parametrize("side", ["Left", "Right"])
@pytest.mark.parametrize(
    ("angle", "marker", "direction"),
    [
        ("ElbowBend", "Wrist", (0, -1, 0)),
        ("KneeBend", "Ankle", (0, 1, 0)),
        ("HipBend", "Knee", (0, -1, 0)),
        ("ArmRaise", "Elbow", (0, 0, 1)),
        ("AnklePoint", "Ball", (0, 0, -1)),
        ("ToeBend", "Toe", (0, 0, 1)),
    ],
)
def test_angles_turn_the_way_their_names_say(side, angle, marker, direction):
    states = np.zeros((2, DOF))
    states[1, 6 + ANGLE_NAMES.index(side + angle)] = 0.3
    before, after = Skeleton().pose(states).markers[:, MARKER_NAMES.index(side + marker)]
    assert (after - before) @ direction > 0.8 * np.linalg.norm(after - before)
