"""What each kind of correction does to the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...body.anatomy import ANCESTRY, BONE_NAMES, CONTACTS, MARKER_NAMES, MARKERS, PARENTS, both_sides
from ...corrections import Correction
from ...errors import InputError
from ...evidence.priors.contacts import CONTACT_MARKERS
from ...evidence.user.pins import Pin
from ...learned.lifter import Lifted
from ...rotations import swing, to_matrix
from ...sides import exchanged
from ...take import Hypotheses, Performance, Take
from ..ground.footing import Footing

_PLACE_SIGMA, _TURN_SIGMA, _HYPOTHESIS_SIGMA = 0.0003, 0.002, 0.002  # metres, radians, metres
_MISTAKE_LASTS = 6  # frames: the detector's mistake under a pin is seldom a single frame's
_INFLATION = 20  # of the lifter's sigmas there

_CARRIES = ANCESTRY[[BONE_NAMES.index(marker.bone) for marker in MARKERS]].T > 0  # (bones, markers)
_SWAPPED: dict[str, Bools] = {
    part: np.asarray(_CARRIES[[BONE_NAMES.index(bone) for bone in bones]].any(0))
    for part, bones in (("legs", both_sides("Leg")), ("arms", both_sides("ForeArm")), ("body", ["Hips"]))
}
_FEET = {side: [CONTACTS.index(side + part) for part in ("Heel", "Ball")] for side in ("Left", "Right")}


def pins_of(take: Take, performance: Performance) -> list[Pin]:
    return [pin for correction in performance.corrections for pin in _pins(correction, take, performance)]


def _pins(correction: Correction, take: Take, performance: Performance) -> Iterator[Pin]:
    frame, values = correction.first, np.array(correction.values)

    def through(bone: int, point: Floats, directions: Floats) -> Iterator[Pin]:
        return (Pin(frame, bone, direction, direction @ point) for direction in directions)

    if correction.kind == "place":
        yield from through(BONE_NAMES.index(correction.target), values, np.eye(3) / _PLACE_SIGMA)
    elif correction.kind == "drag":
        camera = take.views[correction.view].camera
        (rotation,), (eye,) = camera.pose_at(np.array([frame]))
        across = swing(np.array([0, 0, 1.0]), camera.rays(values) @ rotation).T[:2]
        yield from through(BONE_NAMES.index(correction.target), eye, across / _PLACE_SIGMA)
    elif correction.kind == "turn":
        bone = BONE_NAMES.index(correction.target)
        # A keyed forearm shows half of the hand's twist, so only its direction is its own.
        for axis in np.eye(3)[: 1 if correction.target.endswith("ForeArm") else 3]:
            for direction in np.eye(3) / _TURN_SIGMA:
                yield Pin(frame, bone, direction, direction @ to_matrix(values) @ axis, axis)
    elif correction.kind == "hypothesis":
        mode, hypotheses = int(values[0]), performance.hypotheses
        if not 0 <= mode < np.isfinite(hypotheses.log_heights[frame]).sum():
            raise InputError(f"frame {frame} of the take has no hypothesis {mode}")
        if not mode:  # It is the take as tracked.
            return
        tracked = (performance.original or performance).states[[frame]]
        # The first release kept its hypotheses where the filter had them.
        modes = Hypotheses(hypotheses.states[[frame]], hypotheses.log_heights[[frame]]).about(
            performance.skeleton, tracked
        )
        heads = performance.skeleton.pose(modes.states[:, mode].astype(float)).positions[0]
        for bone, head in enumerate(heads):
            yield from through(bone, head, np.eye(3) / _HYPOTHESIS_SIGMA)


def corrected_view(lifted: Lifted, corrections: Sequence[Correction], pins: Sequence[Pin]) -> Lifted:
    """The view with sides swapped where the user says so, and doubted near each pin."""
    for correction in corrections:
        if correction.kind == "swap":
            lifted = _swapped(lifted, correction)
    inflation, frames = np.ones(lifted.pixel_sigmas.shape), np.arange(len(lifted.presence))[:, None]
    for frame, bone in {(pin.frame, pin.bone) for pin in pins if pin.bone}:
        nearness = np.exp(-0.5 * ((frames - frame) / _MISTAKE_LASTS) ** 2)
        inflation = np.maximum(inflation, _INFLATION ** (nearness * _CARRIES[PARENTS[bone] or bone]))
    return replace(
        lifted, pixel_sigmas=lifted.pixel_sigmas * inflation, point_sigmas=lifted.point_sigmas * inflation[..., None]
    )


def _swapped(lifted: Lifted, correction: Correction) -> Lifted:
    chosen, frames = _SWAPPED[correction.target], correction.frames
    where = np.zeros(lifted.pixel_sigmas.shape, bool)
    where[frames] = chosen
    arrays: dict[str, Any] = {
        name: exchanged(getattr(lifted, name), MARKER_NAMES, where)
        for name in ("pixels", "pixel_sigmas", "points", "point_sigmas")
    }
    arrays |= {
        name: exchanged(getattr(lifted, name), CONTACTS, where[:, CONTACT_MARKERS]) for name in ("still", "grounded")
    }
    # A body seen back to front is its mirror image in depth. A limb's depth goes with its side, not with its pixels.
    whole = correction.target == "body"
    arrays["points"][frames, :, 2] = -arrays["points"][frames, :, 2] if whole else lifted.points[frames, :, 2]
    arrays["point_sigmas"][frames, chosen, 2] *= 2
    return replace(lifted, **arrays)


def corrected_footing(footing: Footing, corrections: Sequence[Correction]) -> Footing:
    still, grounded, airborne = footing.still.copy(), footing.grounded.copy(), footing.airborne.copy()
    for correction in corrections:
        if correction.kind == "plant":
            still[correction.frames, _FEET[correction.target]], airborne[correction.frames] = Footing.CERTAIN, False
        elif correction.kind == "free":
            foot = correction.frames, _FEET[correction.target]
            still[foot] = grounded[foot] = 0
    return replace(footing, still=still, grounded=grounded, airborne=airborne)
