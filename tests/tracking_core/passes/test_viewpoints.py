import pytest
from studio import camera_at, film

from limber.addon.capture.detect.learned import load_lifter
from limber.tracking_core.passes.sources.lifted import LiftedSource


@pytest.mark.parametrize(("bearings", "expected"), [((0,), 1), ((0, 2, 4), 1), ((0, 3, 90), 2), ((0, 90, 180, 270), 4)])
def test_cameras_on_one_side_count_as_one(bearings, expected):
    cameras, lifter = [camera_at(bearing) for bearing in bearings], load_lifter()
    views = {view: lifter(film(camera, seconds=1), camera) for view, camera in enumerate(cameras)}
    assert LiftedSource(views, cameras, 30).viewpoints == pytest.approx(expected, abs=0.05)
