"""Finding the best cycle in a motion, and closing it."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..rotations import to_matrix, to_vector
from .feet import Footfall, lock_feet, planted_in
from .pose import LEVEL, LIMBS, Build, Pose, about_up, concatenated, excerpt, length_of, moved, pelvis_of, turns_of
from .travel import heading_of

SHORTEST, _LONGEST = 0.4, 10.0  # seconds
_LOOK_AHEAD = 0.1  # seconds: a velocity counts as the way that it covers in this time
_NOISE = 0.05  # leg lengths, over all joints: a seam this small is as good as none
_LENGTH_COST = 0.5  # a second, so that one stride beats two
_STEP = 0.15  # leg lengths: a cycle that travels less than this stays on the spot
_EASE, _CONTEXT = 0.25, 2.0  # seconds: over which speeds are matched at the seam; that filters see beyond it


def best_cycle(pose: Pose, build: Build, rate: float, step: int = 1) -> tuple[int, int]:
    """The two frames, a multiple of `step` apart, that are most alike for the movement that lies between them.

    Against that movement, as any two frames of standing still are alike.
    """
    lengths = [n for n in range(step, length_of(pose), step) if max(SHORTEST * rate, 3) <= n <= _LONGEST * rate]
    if not lengths:
        raise InputError(f"a loop needs at least {SHORTEST:g} s of motion")
    shapes, features = _features(pose, build, rate)
    sums = np.cumsum(np.vstack([0 * shapes[0], shapes]), axis=0)
    squares = np.cumsum(np.append(0, (shapes**2).sum(axis=1)))
    best = []
    for length in lengths:
        seams = ((features[length:] - features[:-length]) ** 2).sum(axis=1)
        means = (sums[length:-1] - sums[: -length - 1]) / length
        variances = (squares[length:-1] - squares[: -length - 1]) / length - (means**2).sum(axis=1)
        costs = (seams + _NOISE**2) / (np.maximum(variances, 0) + 1e-6) * (1 + _LENGTH_COST * length / rate)
        best.append((costs.min(), int(costs.argmin()), length))
    _, first, length = min(best)
    return first, first + length


def _features(pose: Pose, build: Build, rate: float) -> tuple[Floats, Floats]:
    """The joints as seen from the body (T, K); and those with their velocities and the heading (T, 2 K + 2)."""
    parts = ["Head", "LeftToeBase", "RightToeBase", *(part for limb in LIMBS for part in limb[1:])]
    joints = np.stack([pose[part].head for part in parts], axis=1) / build.leg
    heading = heading_of(pose)
    axes = about_up(heading)
    shapes = ((joints - pelvis_of(pose)[:, None] * LEVEL / build.leg) @ axes).reshape(len(joints), -1)
    velocities = (np.gradient(joints, axis=0) @ axes).reshape(len(joints), -1) * rate * _LOOK_AHEAD
    return shapes, np.column_stack([shapes, velocities, np.cos(heading) / 2, np.sin(heading) / 2])


def make_loop(pose: Pose, build: Build, rate: float, cycle: tuple[int, int]) -> Pose:
    """The frames of the cycle, changed so that the last repeats the first, at the same speed, with no foot sliding."""
    first, last = cycle
    planted = planted_in(pose, build, rate)[..., first:last]
    pose = _straightened(excerpt(pose, slice(first, last + 1)), build)
    pelvis = pelvis_of(pose)
    stride = (pelvis[-1] - pelvis[0]) * LEVEL
    on_the_spot = np.linalg.norm(stride) < _STEP * build.leg or any(foot.any(axis=0).all() for foot in planted)
    pose = closed(pose, build, 0 * stride if on_the_spot else stride, min(_EASE * rate, (last - first) / 2))

    def lock(repeated: Pose) -> Pose:
        steps = np.tile(planted, (length_of(repeated) - 1) // (last - first))
        return lock_feet(repeated, build, Footfall.of(repeated, build, rate, steps), rate)

    return as_loop(lock, pose, build, rate)


def as_loop(change: Callable[[Pose], Pose], loop: Pose, build: Build, rate: float) -> Pose:
    """Apply a `change` that knows nothing of loops, to several cycles in a row. `build` is that of its result."""
    length, pelvis = length_of(loop) - 1, pelvis_of(loop)
    stride, before = pelvis[-1] - pelvis[0], int(np.ceil(_CONTEXT * rate / length))
    cycles = [moved(excerpt(loop, slice(length)), number * stride) for number in range(-before, before)]
    result = change(concatenated([*cycles, moved(loop, before * stride)]))
    middle = excerpt(result, slice(before * length, (before + 1) * length + 1))
    travel = np.diff(pelvis_of(middle)[[0, -1]], axis=0)[0]
    return closed(middle, build, stride * (travel @ stride) / (stride @ stride + 1e-18), 0)


def _straightened(pose: Pose, build: Build) -> Pose:
    """With the turn between its ends taken out of its path, evenly."""
    heading, pelvis = heading_of(pose), pelvis_of(pose)
    bend = (heading[-1] - heading[0] + np.pi) % (2 * np.pi) - np.pi
    undo = about_up(-bend * np.linspace(0, 1, len(pelvis)))
    steps = np.einsum("tij,tj->ti", undo[1:], np.diff(pelvis, axis=0))
    turns = {name: undo @ turn for name, turn in turns_of(pose).items()}
    return build.place(turns, np.cumsum(np.vstack([pelvis[0], steps]), axis=0))


def closed(pose: Pose, build: Build, stride: Floats, ease: float) -> Pose:
    """With the last frame as the first, a `stride` (3,) on; and their speeds matched within `ease` frames, if any."""
    local, pelvis = build.local_turns(pose), pelvis_of(pose)
    shares = np.linspace(-0.5, 0.5, len(pelvis))
    local = to_matrix(np.multiply.outer(shares, to_vector(local[0] @ local[-1].swapaxes(1, 2)))) @ local
    pelvis = pelvis + np.outer(shares, pelvis[0] + stride - pelvis[-1])
    if ease:
        local = to_matrix(_easing(to_vector(local[1:] @ local[:-1].swapaxes(2, 3)), ease)) @ local
        pelvis = pelvis + _easing(np.diff(pelvis, axis=0), ease)
    return build.from_local(local, pelvis)


def _easing(steps: Floats, ease: float) -> Floats:
    """What to add (T, ...) to a path with these `steps` (T − 1, ...), for both of its ends to have the same speed."""
    jump = (3 * steps[0] - steps[1]) / 2 - (3 * steps[-1] - steps[-2]) / 2
    bump = launch(len(steps) + 1, ease)
    return np.multiply.outer(bump + bump[::-1], -jump / 2)


def launch(count: int, frames: float) -> Floats:
    """(count,): a curve that leaves 0 with a slope of 1, and has come smoothly back after this many `frames`."""
    times = np.arange(count)
    curve: Floats = times * np.maximum(1 - times / frames, 0) ** 2
    return curve
