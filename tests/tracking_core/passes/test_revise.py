from dataclasses import replace

import demo_take
import numpy as np
import pytest
from demo_take import markers

from limber.addon.capture.detect.learned import load_lifter
from limber.tracking_core.body.anatomy import BONE_NAMES, MARKER_NAMES, marker_indices
from limber.tracking_core.corrections import Correction, Feel
from limber.tracking_core.errors import InputError
from limber.tracking_core.passes.revise import revise
from limber.tracking_core.rotations import to_matrix, to_vector
from limber.tracking_core.take import Hypotheses

WRIST, FRAME = MARKER_NAMES.index("LeftWrist"), 62


@pytest.fixture
def performance():
    return demo_take.take().performances[0]


def revised(performance, *corrections, **feel):
    return revise(demo_take.take(), performance, load_lifter(), corrections, Feel(**feel))


def raised_wrist(performance):
    points = markers(performance)[FRAME]
    target = (points[WRIST] + points[MARKER_NAMES.index("Chest")]) / 2 + [0, -0.15, 0.05]
    return Correction("place", FRAME, FRAME, "LeftHand", tuple(target))


@pytest.mark.parametrize("with_keypoints", [True, False])
def test_a_pinned_wrist_is_met_smoothly_and_far_frames_stay(performance, with_keypoints):
    performance = performance if with_keypoints else replace(performance, keypoints=(None,))
    pin = raised_wrist(performance)
    result = revised(performance, pin)
    moves = markers(result) - markers(performance)
    assert np.linalg.norm(moves[FRAME, WRIST]) > 0.2
    assert np.linalg.norm(markers(result)[FRAME, WRIST] - pin.values) < 0.01
    assert np.linalg.norm(np.diff(moves, 2, axis=0), axis=-1).max() < 0.02
    assert np.abs(moves[:, marker_indices("LeftAnkle", "RightAnkle")]).max() < 0.03
    far = np.abs(np.arange(len(moves)) - FRAME) > 45
    np.testing.assert_array_equal(result.states[far], performance.states[far])


def test_removing_a_pin_undoes_it(performance):
    restored = revised(revised(performance, raised_wrist(performance)))
    assert restored.corrections == ()
    assert np.abs(markers(restored) - markers(performance)).max() < 0.002


def test_a_second_pin_leaves_the_first_in_place(performance):
    first = raised_wrist(performance)
    hand = markers(performance)[FRAME + 20, MARKER_NAMES.index("RightWrist")]
    second = Correction("place", FRAME + 20, FRAME + 20, "RightHand", tuple(hand + np.array([0, 0, 0.1])))
    once = revised(performance, first)
    moves = markers(revised(once, first, second)) - markers(once)
    assert np.abs(moves[:, WRIST]).max() < 0.02
    assert moves[FRAME + 20, MARKER_NAMES.index("RightWrist"), 2] > 0.08


def test_a_dragged_joint_lands_on_its_pixel(performance):
    camera, frames = demo_take.take().views[0].camera, np.array([FRAME])
    pixel = camera.project(markers(performance)[frames], frames)[0, WRIST] + [10, -40]
    result = revised(performance, Correction("drag", FRAME, FRAME, "LeftHand", tuple(pixel)))
    np.testing.assert_allclose(camera.project(markers(result)[frames], frames)[0, WRIST], pixel, atol=1.5)


def test_a_posed_bone_takes_its_turn(performance):
    head = BONE_NAMES.index("Head")
    wanted = to_matrix(np.array([0, 0, 0.7])) @ performance.skeleton.pose(performance.states).rotations[FRAME, head]
    result = revised(performance, Correction("turn", FRAME, FRAME, "Head", tuple(to_vector(wanted))))
    np.testing.assert_allclose(result.skeleton.pose(result.states).rotations[FRAME, head], wanted, atol=0.02)


def test_a_chosen_hypothesis_is_followed(performance):
    rival = revised(performance, raised_wrist(performance))
    hypotheses = Hypotheses(np.stack([performance.states, rival.states], 1), np.tile([0, -3], (len(rival.states), 1)))
    result = revised(replace(performance, hypotheses=hypotheses), Correction("hypothesis", FRAME, FRAME, values=(1,)))
    assert np.linalg.norm(markers(result)[FRAME, WRIST] - markers(rival)[FRAME, WRIST]) < 0.02


def test_swapped_legs_change_places_in_the_picture(performance):
    camera, frames = demo_take.take().views[0].camera, np.arange(95, 115)
    result = revised(performance, Correction("swap", 85, 125, "legs"))
    before, after = (
        camera.project(markers(each)[frames][:, marker_indices("LeftAnkle", "RightAnkle")], frames)
        for each in (performance, result)
    )
    assert np.abs(after - before[:, ::-1]).mean() < 0.25 * np.abs(after - before).mean()


def test_a_foot_marked_planted_stays_and_one_marked_free_is_released(performance):
    def travel(each, frames):
        return np.ptp(markers(each)[frames, MARKER_NAMES.index("LeftAnkle")], axis=0).max()

    lift_off = 30 + np.flatnonzero(np.diff(performance.planted[30:, 1].astype(int)) < 0)[0]
    frames = slice(lift_off - 4, lift_off + 4)
    held, freed = (
        revised(performance, Correction(kind, frames.start, frames.stop, "Left")) for kind in ("plant", "free")
    )
    assert travel(held, frames) < 0.01 < 0.05 < travel(performance, frames)
    assert held.planted[frames, :2].all()
    assert not freed.planted[frames, :2].any()


def test_the_feel_changes_smoothness_and_foot_lock(performance):
    def shake(each):
        return np.linalg.norm(np.diff(markers(each)[:, WRIST], 2, axis=0), axis=-1).mean()

    def slide(each):
        steps = np.linalg.norm(np.diff(markers(each)[:, MARKER_NAMES.index("LeftBall")], axis=0), axis=-1)
        return steps[performance.planted[1:, 1] & performance.planted[:-1, 1]].mean()

    assert shake(revised(performance, smoothness=5)) < 0.9 * shake(performance)
    assert slide(revised(performance, foot_lock=0)) > 2 * slide(performance)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Correction("nudge", 1, 1),
        lambda: Correction("place", 1, 1, "Tail", (0, 0, 0)),
        lambda: Correction("place", 1, 1, "Head", (0, 0, np.nan)),
        lambda: Correction("plant", 5, 1, "Left"),
        lambda: Correction("plant", 5, 9999, "Left"),
        lambda: Correction("drag", 1, 1, "Head", (0, 0), view=1),
        lambda: Correction("hypothesis", 1, 1, values=(99,)),
    ],
)
def test_impossible_corrections_are_refused(performance, make):
    with pytest.raises(InputError):
        revised(performance, make())


def test_the_strongest_hypothesis_moves_nothing(performance):
    result = revised(performance, Correction("hypothesis", FRAME, FRAME, values=(0,)))
    assert np.linalg.norm(markers(result) - markers(performance), axis=-1).max() < 0.001


def test_the_same_list_gives_the_same_result_in_any_order_of_solves(performance):
    swap = Correction("swap", 50, 60, "legs")
    at_once, in_turn = revised(performance, swap, swap), revised(revised(performance, swap), swap, swap)
    np.testing.assert_allclose(in_turn.states, at_once.states, atol=1e-9)
