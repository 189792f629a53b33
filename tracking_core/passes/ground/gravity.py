"""Which way is down, from all that tells: the body's balance, the background's lines, and the way cameras are held."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Floats
from ...cameras.camera import Camera
from ...cameras.lines import Background
from ...cameras.vanishing import PITCH, ROLL, ZOOM, Tilt, fit_tilt, tilt_of, tilted
from ...learned.features import Attitude
from ...learned.lifter import Lifted
from ...rotations import swing, to_matrix, unit
from .lens import EXACT, likely_zoom

UP = np.array([0, 0, 1.0])
_TURN_PRIORS = np.log([0.94, 0.027, 0.006, 0.027])  # that a camera is rolled by each number of quarter turns
_SUREST_TURN = 5.5  # log odds: however long someone lies as others stand, they may still be lying
_LAYERING = 2.0  # log odds, for each unit of `Background.layering`
LASTING = 0.75  # the share of the lifter's error in one frame that stays in a take's mean
ROLL_SIGMA = 0.12  # radians; the lifter's roll mostly echoes what it was given
_FOUND_LENSES = 0.16  # the sigma of lenses that several views have settled among themselves
_AGREEING = np.radians(15)


@dataclass(frozen=True)
class Gravity:
    """Cameras in a world whose Z is up, with the standard deviations of that and of their log focal lengths."""

    cameras: list[Camera]
    sigma: float  # radians
    lens_sigma: float


def find_gravity(
    cameras: Sequence[Camera],
    times: Floats,
    backgrounds: Mapping[int, Background],
    lift: Callable[[int, Camera, Attitude], Lifted],
    lens_sigma: float | None,
) -> Gravity:
    """Turn the cameras as one, and mend a lone camera's lens, by the views that have `backgrounds`.

    `times` (T,) are the take's, and `lens_sigma` is None where the lens is a mere guess.
    """
    cameras, ups, variances, alone = list(cameras), [], [], len(cameras) == 1
    for view, background in backgrounds.items():
        frame = int(np.abs(times - background.time).argmin())
        own, tilt = _tilted_alone(cameras[view], frame, background, partial(lift, view), lens_sigma if alone else EXACT)
        ups.append(_rotation(own, frame)[:, 2] @ _rotation(cameras[view], frame))
        variances.append(tilt.covariance[PITCH, PITCH])
        cameras[view] = replace(cameras[view], focal=own.focal)
    agree = np.array(ups) @ np.array(ups).T > np.cos(_AGREEING)
    weights = max(agree / variances, key=np.sum)
    turn = swing(weights @ np.array(ups), UP)
    lens_sigma = float(np.sqrt(tilt.covariance[ZOOM, ZOOM])) if alone else lens_sigma or _FOUND_LENSES
    return Gravity([camera.moved(turn, np.zeros(3)) for camera in cameras], weights.sum() ** -0.5, lens_sigma)


def _tilted_alone(
    camera: Camera,
    frame: int,
    background: Background,
    lift: Callable[[Camera, Attitude], Lifted],
    lens_sigma: float | None,
) -> tuple[Camera, Tilt]:
    """The camera in a world that is level by its own view, in which the `background` is from that frame."""
    level = _posed(camera, frame, tilted(0, 0))
    quarter = to_matrix(UP * _quarter_turns(lift(level, Attitude.ANY), background) * np.pi / 2)
    found, roll = _posed(camera, frame, quarter @ tilted(0, 0)), 0.0
    for _ in range(3):
        lifted = lift(found, Attitude.UPRIGHT)
        weights = lifted.presence / lifted.up_sigmas**2
        rotations = lifted.gaze_rotations(found, np.arange(len(weights)))
        up = quarter.T @ _rotation(found, frame) @ unit(np.einsum("t,ta,tab->b", weights, lifted.up, rotations))
        zoom, zoom_sigma = likely_zoom(found, lifted, float(np.log(camera.focal[0] / found.focal[0])), lens_sigma)
        sigmas = np.array([LASTING * np.sqrt(lifted.presence.sum() / weights.sum()), ROLL_SIGMA, zoom_sigma])
        ends = (found.rays(background.lines) @ quarter)[..., :2]
        tilt = fit_tilt(ends, background.sigmas, background.trust, np.append(tilt_of(up), zoom), sigmas)
        found = _posed(found, frame, quarter @ tilted(tilt.mean[PITCH], tilt.mean[ROLL]))
        found = replace(found, focal=found.focal * np.exp(tilt.mean[ZOOM]))
        # The lifter's answer depends a little on the roll and the lens that it was given.
        if abs(tilt.mean[ROLL] - roll) < 0.08 and abs(tilt.mean[ZOOM]) < 0.12:
            break
        roll = tilt.mean[ROLL]
    return found, tilt


def _quarter_turns(lifted: Lifted, background: Background) -> int:
    """How the camera is rolled, if it was held on its side and the file does not say so."""
    body = np.average(lifted.turn, 0, lifted.presence)
    body = np.maximum(body - body.max(), -_SUREST_TURN)
    return int(np.argmax(_TURN_PRIORS + body + _LAYERING * background.layering * np.array([1, 0, 1, 0])))


def _rotation(camera: Camera, frame: int) -> Floats:
    rotation: Floats = camera.pose_at(np.array([frame]))[0][0]
    return rotation


def _posed(camera: Camera, frame: int, rotation: Floats) -> Camera:
    """The camera in the world in which it has this rotation at that frame."""
    return camera.moved(rotation.T @ _rotation(camera, frame), np.zeros(3))
