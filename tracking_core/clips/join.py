"""Starting a motion from where another leaves off.

The new motion is put in place, and its first frame is made the old one's last. That difference then dies away, and each
foot gives up its own share only while it is in the air.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats
from ..body.anatomy import SIDES
from ..rotations import to_matrix, to_vector
from .feet import PLANTED_SPEED, Footfall, foot_points, runs_in, slack_of
from .loop import launch
from .pose import LEVEL, LIMB_AXES, LIMBS, UP, BoneMotion, Build, Pose, length_of, moved, pelvis_of, smoothstep
from .reach import stand_on
from .travel import heading_of

# Leg lengths.
_STANCE = 0.35  # A planted foot that is further than this from where the new motion has it steps there.
_STEP_HEIGHT = 0.07
_ACCELERATIONS = {"Hips": 5, "Head": 6, "LeftHand": 12, "RightHand": 12}  # a second²
_SHORTEST_STEP, _LONGEST_STEP = 0.15, 0.4  # seconds
_EASED_BELOW = 0.7  # of the lesser bend that the two motions give a joint


def joined(before: Pose, pose: Pose, build: Build, rate: float, blend: float) -> Pose:
    """A `pose` of two frames or more, going on from the two frames `before`.

    The difference is gone after `blend` frames, or more if it is large.
    """
    count, footfall = length_of(pose), Footfall.of(pose, build, rate)
    was_still = np.linalg.norm(np.diff(foot_points(before, build), axis=2)[:, :, 0], axis=-1) * rate < PLANTED_SPEED
    planted = footfall.down
    pose, standing = _placed(before, pose, was_still, footfall.planted), was_still.any(axis=1) & planted[:, 0]

    feet, still = Pose(), footfall.planted.copy()
    for index, side in enumerate(SIDES):
        old, new = before[side + "Foot"], pose[side + "Foot"]
        distance = float(np.linalg.norm((old.head[1] - new.head[0]) * LEVEL))
        stays = bool(standing[index] and distance < _STANCE * build.leg)
        start, frames, steps = _time_to_move(planted[index], stays, rate)
        fading = 1 - smoothstep((np.arange(count) - start) / frames)
        speeding = np.zeros(count) if stays else launch(count, frames)
        lift = steps * min(distance / 2, _STEP_HEIGHT * build.leg) * 4 * fading * (1 - fading)
        turn = _turns_from(old.turn, new.turn, fading, speeding)
        toe_turn = _turns_from(before[side + "ToeBase"].turn, pose[side + "ToeBase"].turn, fading, speeding)
        foot = BoneMotion(turn, _path_from(old.head, new.head, fading, speeding) + np.outer(lift, UP))
        if stays:
            foot = _pivoting(foot, build.offsets[side + "ToeBase"], footfall.planted[index], fading)
        feet |= {side + "Foot": foot, side + "ToeBase": replace(foot, turn=toe_turn)}
        still[index, :, start : start + frames] = False

    blend = min(max(blend, 1, _frames_needed(before, pose, build, rate)), count - 1)
    fading, speeding = 1 - smoothstep(np.arange(count) / blend), launch(count, blend)
    own = build.local_turns(pose)
    local = _never_bent_backwards(_turns_from(build.local_turns(before), own, fading, speeding), own, build)
    pose = build.from_local(local, _path_from(pelvis_of(before), pelvis_of(pose), fading, speeding))
    return stand_on(pose, build, feet, slack_of(replace(footfall, planted=still)), rate, pin=True)


def eased_from(before: BoneMotion, motion: BoneMotion, blend: float) -> BoneMotion:
    """One bone's `motion`, going on from the two frames `before`."""
    count = len(motion.head)
    fading, speeding = 1 - smoothstep(np.arange(count) / max(blend, 1)), np.zeros(count)
    turn = _turns_from(before.turn, motion.turn, fading, speeding)
    return BoneMotion(turn, _path_from(before.head, motion.head, fading, speeding))


def _frames_needed(before: Pose, pose: Pose, build: Build, rate: float) -> float:
    """Poses that are far apart, or in opposite halves of a stride, take longer to blend, or the body would lurch."""
    old, new = (np.array([each[part].head[:2] for part in _ACCELERATIONS]) / build.leg for each in (before, pose))
    gaps, speeds = np.linalg.norm([old[:, 1] - new[:, 0], np.diff(old - new, axis=1)[:, 0]], axis=2)
    limits = np.array(list(_ACCELERATIONS.values())) / rate**2
    return float(np.max([np.sqrt(6 * gaps / limits), 4 * speeds / limits]))


def _never_bent_backwards(blended: Floats, own: Floats, build: Build) -> Floats:
    """Local turns (T, parts, 3, 3) whose knees and elbows ease towards straight, where the difference passes it."""
    eased = blended.copy()
    for limb in LIMBS:
        joint, hinge = 1 + list(build.parents).index(limb[1]), np.cross(*LIMB_AXES[limb[0]])
        bends, own_bends = (to_vector(turns[:, joint]) @ hinge for turns in (blended, own))
        least = _EASED_BELOW * np.minimum(own_bends, bends[0])
        short = np.maximum(least - bends, 0) * (least > 0)
        added = short + least * np.expm1(-short / np.maximum(least, 1e-6))
        eased[:, joint] = to_matrix(np.outer(added, hinge)) @ blended[:, joint]
    return eased


def _placed(before: Pose, pose: Pose, was_still: Bools, planted: Bools) -> Pose:
    """Facing the same way, on the foot that both stand on for longest; or else with the pelvis over the same spot."""
    pose = moved(pose, np.zeros(3), heading_of(before)[-1] - heading_of(pose)[0])
    lasting = np.cumprod(planted.any(axis=1), axis=1).sum(axis=1) * was_still.any(axis=1)
    if not lasting.any():
        return moved(pose, (pelvis_of(before)[-1] - pelvis_of(pose)[0]) * LEVEL)
    foot = SIDES[int(lasting.argmax())] + "Foot"
    return moved(pose, (before[foot].head[-1] - pose[foot].head[0]) * LEVEL)


def _time_to_move(planted: Bools, stays: bool, rate: float) -> tuple[int, int, bool]:
    """The frame on which a foot starts for its new place, how many it takes, and whether it must be lifted for that.

    One that `stays` waits for the first swing among its `planted` steps (T − 1,), if there is any.
    """
    swings = [run for run in runs_in(~planted) if run.stop - run.start >= _SHORTEST_STEP * rate]
    longest = max(1, round(_LONGEST_STEP * rate))
    if swings and (stays or swings[0].start == 0):
        return swings[0].start, min(swings[0].stop - swings[0].start, longest), False
    return (len(planted) + 1, 1, False) if stays else (0, min(longest, len(planted)), True)


def _pivoting(foot: BoneMotion, toes: Floats, planted: Bools, fading: Floats) -> BoneMotion:
    """A foot that was turned about its ankle no longer rolls over the same toes; this has it do so."""
    slips = np.diff(foot.carry(toes), axis=0) * (planted[1] & ~planted[0] & (fading[1:] == 1))[:, None]
    return replace(foot, head=foot.head - np.cumsum(np.vstack([np.zeros(3), slips]), axis=0) * fading[:, None])


def _path_from(old: Floats, new: Floats, fading: Floats, speeding: Floats) -> Floats:
    """The path `new` (T, 3), with a `fading` (T,) share of the gap to `old` (2, 3), and so with its speed."""
    faster = (old[1] - old[0]) - (new[1] - new[0])
    return new + np.outer(fading, old[1] - new[0]) + np.outer(speeding, faster)


def _turns_from(old: Floats, new: Floats, fading: Floats, speeding: Floats) -> Floats:
    """Likewise for rotations (T, ..., 3, 3)."""

    def between(first: Floats, second: Floats) -> Floats:
        return to_vector(second @ first.swapaxes(-1, -2))

    eased = to_matrix(np.multiply.outer(fading, between(new[0], old[1]))) @ new
    faster = between(old[0], old[1]) - between(eased[0], eased[1])
    return to_matrix(np.multiply.outer(speeding, faster)) @ eased
