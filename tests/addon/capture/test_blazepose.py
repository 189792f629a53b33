import json
from pathlib import Path

import numpy as np
import pytest
from clips import DEMO

from limber.addon.capture.detect.blazepose import KEYPOINT_LANDMARKS, MASK_SIZE, LandmarkNetwork, Region
from limber.addon.capture.detect.person_detector import PersonDetector
from limber.addon.capture.media.footage import open_footage
from limber.tracking_core.observations import keypoint_indices

# From tools/mediapipe_reference.py: x, y, visibility, and metres about the hips.
REFERENCE = np.array(json.loads(Path(__file__).with_name("mediapipe_landmarks.json").read_text()))[KEYPOINT_LANDMARKS]


@pytest.fixture(scope="module")
def crop_and_region():
    frame = next(open_footage(DEMO).frames(np.arange(1)))
    whole = Region(np.array([639.5, 359.5]), 1280, 0)
    (region,) = PersonDetector()(frame.sample(whole.matrix(224), 224, 224), whole)
    return frame.sample(region.matrix(256), 256, 256), region


def test_decoding_agrees_with_mediapipe(crop_and_region):
    landmarks = LandmarkNetwork().read(*crop_and_region)[0]
    assert np.linalg.norm(landmarks.pixels - REFERENCE[:, :2], axis=1).mean() < 1.5
    assert np.abs(landmarks.confidence - REFERENCE[:, 2]).mean() < 0.03
    assert np.linalg.norm(landmarks.relative - REFERENCE[:, 3:], axis=1).mean() < 0.03


def test_pruning_changes_nothing_but_the_mask(crop_and_region):
    pruned, whole = (LandmarkNetwork(with_mask).read(*crop_and_region)[0] for with_mask in (False, True))
    np.testing.assert_allclose(pruned.pixels, whole.pixels, atol=1e-3)
    assert pruned.mask is None
    to_picture = crop_and_region[1].matrix(MASK_SIZE)
    chest = whole.pixels[keypoint_indices("LeftShoulder", "RightHip")].mean(0)
    x, y = np.linalg.solve(to_picture[:, :2], chest - to_picture[:, 2]).astype(int)
    assert whole.mask[y, x] > 250
    assert 0.02 < (whole.mask > 127).mean() < 0.15
