import numpy as np
import puppet
from studio import camera_at

from limber.tracking_core.passes.filtering import shared_blocks
from limber.tracking_core.passes.sources.stereo import match_views
from limber.tracking_core.solvers.smoother import Estimate

PLACES = ((0, 1.2), (4, 1.2), (0, 1.5))  # bearing and height


def test_matches_on_a_true_pose_are_not_drawn_backwards_by_the_outlines():
    cameras, states = [camera_at(bearing, 4.0, height, 420.0) for bearing, height in PLACES], puppet.performance(3)
    films = [puppet.filmed(states, camera, [1] * 3)[0] for camera in cameras]
    crops = [(frame, [(film[frame].mean(-1), np.eye(2, 3)) for film in films]) for frame in range(3)]
    found = match_views(Estimate(states, shared_blocks(puppet.SKELETON, cameras)), [0, 1, 2], crops)
    posed, frames = puppet.SKELETON.pose(states), np.arange(3)[:, None]
    points = (
        posed.positions[frames, found.bones] + (posed.rotations[frames, found.bones] @ found.offsets[..., None])[..., 0]
    )
    errors = (found.distances - np.linalg.norm(points - cameras[0].positions[0], axis=-1))[found.weights > 0]
    assert len(errors) > 200
    assert abs(np.median(errors)) < 0.008
