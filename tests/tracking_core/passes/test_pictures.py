from dataclasses import replace

import numpy as np
import pytest
from puppet import SKELETON, joint_error, performance, render, small_camera

from limber.tracking_core.body.anatomy import DOF
from limber.tracking_core.body.flesh import PARTS
from limber.tracking_core.body.metaballs import PHYSIQUE
from limber.tracking_core.evidence.interface import BODY, squared
from limber.tracking_core.passes.block_priors import shape_prior
from limber.tracking_core.passes.filtering import shared_blocks, skeleton_problem
from limber.tracking_core.passes.presets import Search
from limber.tracking_core.passes.solve import solve
from limber.tracking_core.passes.sources.interface import Source, TakeEvidence
from limber.tracking_core.passes.sources.pictures import RAYS, PictureSource, on_frames
from limber.tracking_core.sensing.outlines import Outline
from limber.tracking_core.solvers.smoother import Estimate

FRAMES = 8
CAMERAS = [small_camera(15), small_camera(100)]
TRUTH = performance(FRAMES)


class Biased:
    """Stands for keypoints: it holds each frame near a given state."""

    span = 1

    def __init__(self, states):
        self.states = states

    def residuals(self, posed, frames, shared, derivatives):
        slopes = np.broadcast_to(6 * np.eye(DOF), (len(frames), DOF, DOF))
        return squared(6 * SKELETON.difference(posed.states, self.states[frames]), slopes)


class Rough(Source):
    def __init__(self, states):
        self.states = states

    def start(self, start):
        return replace(start, path=self.states)

    def take_evidence(self, estimate, round, progress):
        return TakeEvidence([Biased(self.states)], priors={BODY: shape_prior(SKELETON, 0.001, 10)})


def outlines(stoutness=0.0, spoil=lambda mask: None):
    found = {view: {} for view in range(len(CAMERAS))}
    for view, camera in enumerate(CAMERAS):
        for frame, state in enumerate(TRUTH):
            mask = (render(state, camera, 0, stoutness)[2] > 0).astype(np.float32)
            spoil(mask)
            found[view][frame] = Outline.of(mask, np.eye(2, 3), camera.size, RAYS)
    return found


def refined(states, seen):
    sources = [Rough(states), PictureSource(lambda _: seen, {}, 1, FRAMES, 30, 6)]
    return solve(skeleton_problem(shared_blocks(SKELETON, CAMERAS), FRAMES), sources, Search()).estimate


def test_outlines_take_away_a_bias():
    rough = TRUTH + np.random.default_rng(0).normal(0, 0.06, DOF) * np.where(np.arange(DOF) < 3, 0.3, 1)
    assert joint_error(refined(rough, outlines()).states, TRUTH) < 0.5 * joint_error(rough, TRUTH)


def test_widths_follow_the_performer():
    thigh = list(PARTS).index("thigh")
    slight, stout = (refined(TRUTH, outlines(stoutness)).shared[PHYSIQUE].widths[thigh] for stoutness in (-0.15, 0.2))
    assert stout - slight == pytest.approx(0.35, abs=0.1)


@pytest.mark.parametrize("spoilt", [(np.s_[160:168, 120:200], 1), (np.s_[105:130, :], 0)], ids=["shadow", "occluder"])
def test_a_spoilt_mask_hardly_drags_the_pose(spoilt):
    place, value = spoilt
    clean, dirty = (refined(TRUTH, outlines(0, spoil)) for spoil in (lambda _: None, lambda m: m[place].fill(value)))
    assert joint_error(dirty.states, clean.states) < 0.012


def test_the_edge_of_the_picture_is_no_outline():
    mask = np.zeros((64, 64), np.float32)
    mask[10:40, 20:44] = 1
    outline = Outline.of(mask, np.array([[2.0, 0, 0], [0, 2, 0]]), (200, 79), 60)
    assert outline.normals[:, 1].max() < 0.75 and outline.normals[:, 1].min() < -0.99
    assert outline.length == pytest.approx(2 * (24 + 60), rel=0.08)
    assert Outline.of(0 * mask, np.eye(2, 3), (64, 64), 60) is None


def test_the_outline_of_a_camera_out_of_step_is_moved_to_the_frame():
    states = TRUTH[:1] + np.outer(np.arange(3), 0.1 * np.eye(DOF)[0])
    late = (render(states[1] + 0.04 * np.eye(DOF)[0], CAMERAS[0])[2] > 0).astype(np.float32)
    outline = Outline.of(late, np.eye(2, 3), CAMERAS[0].size, RAYS)
    (frame, moved), *others = on_frames(
        Estimate(states, shared_blocks(SKELETON, CAMERAS)), 0, np.array([1.4, 7]), [outline] * 2
    ).items()
    assert frame == 1 and not others
    np.testing.assert_allclose((outline.pixels - moved.pixels).mean(0), (0.04 * 260 / 3.2, 0), atol=0.4)


def test_with_no_outlines_nothing_changes():
    np.testing.assert_array_equal(refined(TRUTH + 0.1, {0: {}}).states, TRUTH + 0.1)
