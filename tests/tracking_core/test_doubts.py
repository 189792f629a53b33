from dataclasses import replace

import numpy as np
import pytest
from made_takes import made_take

from limber.addon.capture.job import Job
from limber.addon.capture.media.footage_info import FootageInfo
from limber.addon.capture.stage.sense import doubts_about
from limber.addon.capture.take_file import TakeFile
from limber.tracking_core.body.anatomy import LIMBS
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.doubts import doubtful_stretches
from limber.tracking_core.errors import InputError


def test_unseen_stretches_and_unsure_limbs_are_named_but_a_flicker_is_not():
    take = made_take()
    (performance,) = take.performances
    performance.seen[5:15] = False
    performance.confidence[30:40, LIMBS.index("LeftArm")] = performance.confidence[60] = 0.1
    assert doubtful_stretches(take, performance) == [(5, 14, "Not seen"), (30, 39, "Left arm")]


def test_legs_below_the_picture_are_no_doubt():
    whole = Camera.usual((1280, 720)).moved(np.eye(3), np.array([0, -6, 1.2]))
    for camera, doubts in ((whole, 1), (replace(whole, size=(1280, 400)), 0)):
        take = made_take(cameras=[camera])
        take.performances[0].confidence[:, [LIMBS.index("LeftLeg"), LIMBS.index("RightLeg")]] = 0
        assert len(doubtful_stretches(take, take.performances[0])) == doubts


def test_someone_who_is_glimpsed_and_never_clear_is_refused():
    take = made_take()
    (performance,), take_file = take.performances, TakeFile(take, (FootageInfo("a.mp4", 1280, 720, 30, 3, 90),), Job())
    performance.seen[15:] = False
    assert "not seen" in doubts_about(take_file)[-1]
    performance.confidence[:] = 0.3
    with pytest.raises(InputError, match="only glimpsed"):
        doubts_about(take_file)
