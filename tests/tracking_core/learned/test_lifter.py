from dataclasses import replace

import demo_take
import numpy as np

from limber.addon.capture.detect.learned import load_lifter
from limber.tracking_core.body.anatomy import MIRRORED_CONTACTS, MIRRORED_MARKERS
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.learned.features import FEATURES, Attitude
from limber.tracking_core.observations import MIRRORED_KEYPOINTS, Keypoints

CAMERA = Camera.usual(demo_take.SIZE)


def test_a_mirror_image_is_lifted_to_the_mirror_image():
    seen = demo_take.keypoints()
    mirrored = Keypoints(
        seen.times,
        seen.pixels[:, MIRRORED_KEYPOINTS] * [-1, 1] + [CAMERA.size[0] - 1, 0],
        seen.confidence[:, MIRRORED_KEYPOINTS],
        seen.relative[:, MIRRORED_KEYPOINTS] * [-1, 1, 1],
    )
    first, second = (load_lifter()(each, CAMERA, Attitude.LEVEL) for each in (seen, mirrored))
    np.testing.assert_allclose(first.points, second.points[:, MIRRORED_MARKERS] * [-1, 1, 1], atol=1e-4)
    np.testing.assert_allclose(first.velocity, second.velocity * [-1, 1, 1], atol=1e-4)
    np.testing.assert_allclose(first.still, second.still[:, MIRRORED_CONTACTS], atol=1e-3)


def test_the_pictures_resolution_does_not_matter():
    seen, large = demo_take.keypoints(), Camera.usual((3840, 2160))
    first, second = load_lifter()(seen, CAMERA), load_lifter()(replace(seen, pixels=3 * seen.pixels + 1), large)
    np.testing.assert_allclose(second.pixels, 3 * first.pixels + 1, atol=0.05)
    np.testing.assert_allclose(second.points, first.points, atol=1e-4)


def test_legs_swapped_for_a_few_frames_are_put_right():
    seen, frames = demo_take.keypoints(), slice(100, 105)
    legs = [10, 11, 12, 13, 23, 24, 25, 26]
    pixels, relative = seen.pixels.copy(), seen.relative.copy()
    for values in (pixels, relative):
        values[frames, legs] = values[frames, MIRRORED_KEYPOINTS[legs]]
    clean, mended = (load_lifter()(each, CAMERA) for each in (seen, replace(seen, pixels=pixels, relative=relative)))
    assert np.abs(mended.pixels - clean.pixels)[frames].max() < 0.4 * np.abs(pixels - seen.pixels).max()


def test_a_long_take_has_no_seams():
    features, lifter = np.random.default_rng(0).normal(size=(1000, FEATURES)).astype("f4"), load_lifter()
    whole = lifter.run(features)
    for first in range(0, 700, 100):
        np.testing.assert_allclose(lifter.run(features[first:][:300])[30:-30], whole[first:][30:270], atol=1e-3)
