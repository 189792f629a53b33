"""Hands and the face, solved from readings whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from made_acting import acted_take, face_channels, finger_angles, finger_degrees, hand_points, read

from limber.tracking_core.acting_doubts import doubtful_parts
from limber.tracking_core.body.arkit import ARKIT_NAMES
from limber.tracking_core.body.face import CHANNELS, arkit_weights
from limber.tracking_core.body.hand import FINGER_ANGLES, HAND_POSES, TIPS
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.clips.takes import from_origin, looped, trimmed
from limber.tracking_core.corrections import Correction
from limber.tracking_core.evidence.interface import Derivatives
from limber.tracking_core.evidence.priors.plain import Steady
from limber.tracking_core.evidence.touches import TOUCH_GAP
from limber.tracking_core.passes.acting.close_up import matched_view
from limber.tracking_core.passes.acting.face import face_problem
from limber.tracking_core.passes.acting.hands import hand_problem
from limber.tracking_core.passes.acting.parts import Seen
from limber.tracking_core.passes.acting.solve import solve_parts
from limber.tracking_core.passes.acting.steering import guides, steering
from limber.tracking_core.passes.live.parts import PartFilter
from limber.tracking_core.passes.presets import Search
from limber.tracking_core.rotations import compose, to_matrix

TIMES = np.arange(90) / 30
FRONT = Camera.usual((1280, 720)).moved(np.eye(3), np.array([0, -2, 1.2]))
SIDE = FRONT.moved(to_matrix(np.array([0, 0, 1.3])), np.zeros(3))


def true_states(part):
    own = face_channels(TIMES) if part == 2 else finger_angles(TIMES, part)
    places = np.array([0.2, 0, 1.3]) + 0.1 * np.sin(np.outer(TIMES, [1, 2, 3]))
    return np.hstack([places, 0.5 * np.sin(np.outer(TIMES, [1.5, 1, 2])), own])


def solved(part, *views, cameras=(FRONT, SIDE), tracker="mht"):
    readings = [[each if k == part else None for k in range(3)] for each in views]
    return solve_parts(TIMES, readings, cameras, 1.8, None, Search(tracker), 1.0)[part]


def degrees_off(found, true):
    return np.degrees(np.linalg.norm(compose(found[:, 3:6], -true[:, 3:6]), axis=1))


@pytest.mark.parametrize("part", range(3))
def test_jacobians_give_the_gradient_of_the_cost(part):
    rng, true = np.random.default_rng(part), true_states(part)[:5]
    readings = read(part, TIMES[:5], true, FRONT, rng, (0.1, 0.3))
    seen = Seen(
        TIMES[:5], [replace(readings, values=rng.random(readings.values.shape))], [FRONT], 1.8, true[:, :6] + 0.3
    )
    problem = face_problem(seen) if part == 2 else hand_problem(part, seen)
    body, frames, states = problem.body, np.arange(5), true + rng.normal(0, 0.1, true.shape)
    for evidence in [*problem.evidence, *(Steady(rng.uniform(5, 20, body.dof), span) for span in (2, 3))]:
        step = rng.normal(size=states.shape)
        ahead, behind = (
            evidence.residuals(body.pose(body.step(states, 1e-6 * sign * step)), frames, problem.shared, 0).cost
            for sign in (1, -1)
        )
        found = evidence.residuals(body.pose(states), frames, problem.shared, Derivatives.POSE)
        runs = np.hstack([step[k : k + len(ahead)] for k in range(evidence.span)])
        slopes = np.einsum("nr,nrd,nd->n", found.values, found.by_pose, runs)
        assert slopes == pytest.approx((ahead - behind) / 2e-6, rel=2e-3, abs=1e-2), evidence


@pytest.mark.parametrize(("side", "tracker"), [(0, "mht"), (1, "kalman"), (1, "particle")])
def test_a_hand_is_found_from_every_other_frame(side, tracker):
    true = true_states(side)
    hand = solved(side, read(side, TIMES, true, FRONT, np.random.default_rng(0))[np.arange(0, 90, 2)], tracker=tracker)
    assert finger_degrees(hand_points(side, hand.states), hand_points(side, true)).mean() < 3
    assert degrees_off(hand.states, true).mean() < 2
    assert np.abs(hand.states[:, :3] - true[:, :3]).mean() < 0.01


def test_a_second_camera_gives_the_depth_that_the_first_lacks():
    rng, true = np.random.default_rng(1), true_states(0)
    views = [read(0, TIMES, true, camera, rng, (0.02, 0.5)) for camera in (FRONT, SIDE)]
    one, two = (
        finger_degrees(hand_points(0, solved(0, *views[:n]).states), hand_points(0, true)).mean() for n in (1, 2)
    )
    assert two < 0.7 * one


def test_readings_of_the_back_for_the_palm_are_outvoted():
    rng, true = np.random.default_rng(2), true_states(1)
    flipped, wrong = true.copy(), (np.arange(90) // 4) % 6 == 0
    flipped[wrong, 3:6] = compose(true[wrong, 3:6], np.array([np.pi, 0, 0]))
    readings = read(1, TIMES, flipped, FRONT, rng)
    hand = solved(1, replace(readings, presence=np.where(wrong, 0.5, 1)))
    assert degrees_off(hand.states, true).max() < 25


def test_a_hidden_hand_eases_to_the_relaxed_pose_and_is_doubted():
    true = true_states(1)
    hand = solved(1, read(1, TIMES, true, FRONT, np.random.default_rng(3))[TIMES < 1.2])
    assert np.abs(hand.states[60:, 6:] - HAND_POSES["relaxed"]).max() < 0.03
    assert np.abs(np.diff(hand.states[:, 6:], axis=0)).max() < np.radians(15)
    take = acted_take(hands=(None, replace(hand, confidence=hand.confidence[:73])))
    assert doubtful_parts(take, take.performances[0]) == [(45, 72, "Right hand not seen")]


def test_tips_that_were_seen_to_touch_do():
    true = true_states(0)
    true[:, 6:] = HAND_POSES["relaxed"]
    true[:, 6 + FINGER_ANGLES.index("IndexCurl")] = 0.8
    readings = read(0, TIMES, true, FRONT, np.random.default_rng(4), (0.1, 0.2))
    readings.values[45:, 0] = 0.9
    tips = hand_points(0, solved(0, readings).states)[:, TIPS]
    gaps = np.linalg.norm(tips[:, 0] - tips[:, 1], axis=1) / 1.8
    assert gaps[:35].min() > 2 * TOUCH_GAP
    assert gaps[50:].max() < 1.15 * TOUCH_GAP


def test_the_neutral_face_is_zero_and_a_blink_closes_but_a_lasting_smile_stays():
    true, smile, blink = true_states(2), 6 + CHANNELS.index("mouthSmileLeft"), 6 + CHANNELS.index("eyeBlinkLeft")
    true[:, smile] = 0.7
    biased = true.copy()
    biased[:, blink] *= 0.65
    biased[:, 6:-2] += np.random.default_rng(5).uniform(-0.1, 0.1, len(CHANNELS) - 2)
    face = solved(2, read(2, TIMES, biased, FRONT, np.random.default_rng(5)))
    assert face.states[:, 6:-2][true[:, 6:-2] == 0].mean() < 0.01
    assert face.states[:, blink].max() > 0.97
    assert face.states[:, smile].min() > 0.5
    assert degrees_off(face.states, true).mean() < 1.5


def test_the_gaze_becomes_the_shapes_of_both_eyes():
    channels = np.zeros(len(CHANNELS))
    channels[-2:] = 0.5, -0.25
    weights = {name: weight for name, weight in zip(ARKIT_NAMES, arkit_weights(channels), strict=True) if weight}
    assert weights == {"eyeLookOutLeft": 0.5, "eyeLookInRight": 0.5, "eyeLookDownLeft": 0.25, "eyeLookDownRight": 0.25}


@pytest.mark.parametrize("part", [0, 2])
def test_a_filter_follows_with_no_look_ahead_and_rests_when_nothing_is_seen(part):
    true, live = true_states(part), PartFilter(part, 1.8, Search())
    readings = read(part, TIMES, true, FRONT, np.random.default_rng(6))
    assert live.advance(-1, None, FRONT) is None
    due = [k < 40 and (part == 2 or k % 2 == 0) for k in range(90)]
    states = np.array([live.advance(t, readings[[k]] if due[k] else None, FRONT) for k, t in enumerate(TIMES)])
    assert degrees_off(states, true)[:40].mean() < 3
    assert np.abs(states[5:40, 6:] - true[5:40, 6:]).mean() < 0.05
    assert np.abs(states[-1, 6:] - (HAND_POSES["relaxed"] if part == 0 else 0)).max() < 0.05


def test_palms_and_face_turn_the_body_unless_the_user_has():
    (body,) = acted_take().performances
    plain = body.states.copy()
    plain[:, [6 + body.skeleton.anatomy.angle_names.index(n) for n in ("HeadTurn", "LeftForeArmTwist")]] = 0
    assert plain + steering(body, plain, 30) == pytest.approx(body.states, abs=0.01)
    pinned = steering(body, plain, 30, [Correction("turn", 30, 30, "Head", (0, 0, 0))])
    assert guides(body.skeleton, plain + pinned)[2, 30] == pytest.approx(guides(body.skeleton, plain)[2, 30])


def test_a_second_camera_and_its_start_are_found_from_a_hand():
    rng, true = np.random.default_rng(7), true_states(1)
    first, second = (read(1, TIMES, true, camera, rng) for camera in (FRONT, SIDE))
    late = replace(second[TIMES > 0.39], times=TIMES[TIMES > 0.39] - 0.4)
    start, camera = matched_view(TIMES, ([first], [late]), (FRONT, FRONT), 1.8, False, False)
    assert start == pytest.approx(0.4)
    assert camera.rotations == pytest.approx(SIDE.rotations, abs=0.02)
    assert camera.positions == pytest.approx(SIDE.positions, abs=0.05)


def test_clips_carry_hands_and_face():
    take = acted_take()
    (moved,) = from_origin(trimmed(take, 0.5, 2.0)).performances
    assert moved.face.states[:, :6] == pytest.approx(guides(moved.skeleton, moved.states)[2], abs=1e-5)
    for part in looped(take).performances[0].parts:
        assert np.ptp(part.states[:, 6:], axis=0).max() > 0.3
        assert part.states[-1, 6:] == pytest.approx(part.states[0, 6:])
