import demo_take
import numpy as np
import pytest
from clips import DEMO
from scipy.ndimage import map_coordinates

from limber.addon.capture.detect.blazepose import CROP_SIZE, LandmarkNetwork, Region
from limber.addon.capture.detect.learned import load_locator
from limber.addon.capture.media.footage import open_footage
from limber.tracking_core.body.anatomy import both_sides
from limber.tracking_core.learned.locator import JOINTS, SUMMARY, WINDOWS, Reading
from limber.tracking_core.observations import KEYPOINT_NAMES, keypoint_indices

LIMBS = keypoint_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
FRAMES = np.arange(0, len(demo_take.TRUTH), 4)


@pytest.fixture(scope="module")
def seen():
    """Each frame's reading, and its landmarks before and after the locator."""
    network, locator, pixels, rows = LandmarkNetwork(), load_locator(), demo_take.keypoints().pixels, []
    for frame in open_footage(DEMO).frames(FRAMES):
        hips, nose = pixels[frame.index, keypoint_indices(*both_sides("Hip"))].mean(0), pixels[frame.index, 0]
        region = Region.around(hips, hips + 1.4 * (nose - hips))
        for _ in range(2):
            crop = region
            landmarks, reading = network.read(frame.sample(crop.matrix(CROP_SIZE), CROP_SIZE, CROP_SIZE), crop)
            region = landmarks.next_region
        rows.append((reading, landmarks, landmarks.with_centres(locator(reading), crop)))
    return list(zip(*rows, strict=True))


def misses(found):
    """Pixels (frames, LIMBS) from the true joints, as the camera that suits these landmarks best would show them."""
    pixels = np.array([each.pixels[LIMBS] for each in found]).reshape(-1, 2) - 500
    points = np.column_stack([demo_take.TRUTH[FRAMES].reshape(-1, 3), np.ones(len(pixels))])
    rows = np.hstack([np.kron(np.eye(2), points), -pixels.T.reshape(-1, 1) * np.tile(points[:, :3], (2, 1))])
    errors = np.zeros(len(pixels))
    for _ in range(4):  # The legs are swapped in a few frames.
        weights = np.tile(1 / np.hypot(errors, 3), 2)
        camera = np.linalg.lstsq(weights[:, None] * rows, weights * pixels.T.ravel(), rcond=None)[0]
        shown = points @ np.append(camera, 1).reshape(3, 4).T
        errors = np.linalg.norm(shown[:, :2] / shown[:, 2:] - pixels, axis=1)
    return errors


def test_located_joints_are_nearer_the_truth_than_the_landmarks(seen):
    assert np.median(misses(seen[2])) < 0.7 * np.median(misses(seen[1]))


def test_the_less_confident_joints_are_further_off(seen):
    errors = misses(seen[2])[np.argsort([each.confidence[LIMBS] for each in seen[2]], axis=None)]
    doubtful, *_, sure = map(np.median, np.array_split(errors, 4))
    assert doubtful > 1.3 * sure


def test_stacked_readings_give_the_same_answers(seen):
    locator, readings = load_locator(), seen[0][:3]
    stacked = locator(Reading(np.array([r.local for r in readings]), np.array([r.whole for r in readings])))
    for together, alone in zip(stacked, zip(*map(locator, readings), strict=True), strict=True):
        np.testing.assert_allclose(together, alone, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_windows_are_bilinear_samples_about_each_landmark(seed):
    rng, count = np.random.default_rng(seed), len(KEYPOINT_NAMES)
    maps = [rng.normal(size=(window.cells, window.cells, window.channels)).astype("f4") for window in WINDOWS]
    points, expected = rng.uniform(-0.1, 1.1, (count, 2)), []
    for window, each in zip(WINDOWS, maps, strict=True):
        steps = (np.arange(window.samples) - (window.samples - 1) / 2) * window.spacing
        x, y = (points[JOINTS] * window.cells - 0.5).T[..., None, None, None]
        places = np.broadcast_arrays(y + steps[:, None, None], x + steps[:, None], np.arange(window.channels))
        expected.append(map_coordinates(each, places, order=1, mode="nearest").reshape(len(JOINTS), -1))
    reading = Reading.of(maps, np.zeros(SUMMARY), points, np.zeros((count, 3)), np.zeros(count))
    np.testing.assert_allclose(reading.local, np.hstack(expected), atol=0.02)
