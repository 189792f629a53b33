"""Clips from takes. Each function gives a new take, on the same clock.

Corrections stay in the motion, but can no longer be taken back. Where the motion leaves the footage, what was seen
is dropped as well.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from ..body.articulation import JOINTS, POSITION, ROTATION
from ..body.skeleton import Skeleton
from ..errors import InputError
from ..rotations import compose, to_vector
from ..take import Hypotheses, Part, Performance, Take, rate_of
from .acting import closed_values
from .loop import best_cycle, make_loop
from .pose import UP, BoneMotion, Build, Pose, about_up
from .travel import off_treadmill, to_origin, without_travel


def clip(
    take: Take,
    start: float | None = None,
    end: float | None = None,
    treadmill: bool = False,
    loop: bool = False,
    at_origin: bool = False,
    in_place: bool = False,
) -> Take:
    """Those of the operations below that are asked for, in the order in which they work together."""
    if start is not None or end is not None:
        take = trimmed(take, start, end)
    for wanted, operation in (
        (treadmill, travelling),
        (loop, looped),
        (at_origin, from_origin),
        (in_place, on_the_spot),
    ):
        take = operation(take) if wanted else take
    return take


def trimmed(take: Take, start: float | None, end: float | None) -> Take:
    """The frames from `start` to `end`, in seconds of the first footage; None for the take's own."""
    _check(take)
    times, margin = take.times, 0.5 / rate_of(take.times)
    start, end = times[0] if start is None else start, times[-1] if end is None else end
    kept = np.flatnonzero((times > start - margin) & (times < end + margin))
    if len(kept) < 2:
        raise InputError(
            f"there is no motion from {start:g} to {end:g} s; the take runs from {times[0]:g} to {times[-1]:.3g} s"
        )
    return _excerpt(take, slice(kept[0], kept[-1] + 1))


def from_origin(take: Take) -> Take:
    """With the first person starting over the origin and facing −Y. The others and the cameras move along."""
    _check(take)
    shift, angle = to_origin(_pose_of(take.performances[0]), rate_of(take.times))
    turn, performances = about_up(angle), []
    for performance in take.performances:
        states = performance.states.astype(float)
        states[:, POSITION] = states[:, POSITION] @ turn.T + shift
        states[:, ROTATION] = compose(np.tile(angle * UP, (len(states), 1)), states[:, ROTATION])
        moved = _with_parts(_with_states(performance, states), lambda part: part.moved(turn, shift))
        performances.append(replace(moved, keypoints=performance.keypoints))
    views = tuple(replace(view, camera=view.camera.moved(turn, shift)) for view in take.views)
    return replace(take, views=views, performances=tuple(performances))


def on_the_spot(take: Take) -> Take:
    """From the origin, and with no travel."""
    spot = _changed(from_origin(take), lambda pose, _, rate: without_travel(pose, rate))
    return replace(spot, performances=tuple(replace(each, planted=each.planted & False) for each in spot.performances))


def travelling(take: Take) -> Take:
    """With the travel that a treadmill took away."""
    return _changed(take, off_treadmill)


def looped(take: Take) -> Take:
    """The first person's best cycle, closed: its last frame repeats its first."""
    _check(take)
    lead, rate = take.performances[0], rate_of(take.times)
    step = max(1, round(rate / take.views[0].frame_rate))  # Exports have the footage's rate, and need both ends.
    first, last = best_cycle(_pose_of(lead), build_of(lead.skeleton), rate, step)
    cycle, performances = _excerpt(take, slice(first, last + 1)), []
    for whole, part in zip(take.performances, cycle.performances, strict=True):
        loop = _with_pose(part, make_loop(_pose_of(whole), build_of(whole.skeleton), rate, (first, last)))
        performances.append(_with_parts(loop, _closed))
    return replace(cycle, performances=tuple(performances))


def _closed(part: Part) -> Part:
    return replace(part, states=np.hstack([part.states[:, : JOINTS.start], closed_values(part.states[:, JOINTS])]))


def _with_parts(performance: Performance, change: Callable[[Part], Part]) -> Performance:
    left, right, face = (part and change(part) for part in performance.parts)
    return replace(performance, hands=(left, right), face=face)


def _check(take: Take) -> None:
    if not take.performances:
        raise InputError("a clip cannot be made of the 2D figure")


def _changed(take: Take, change: Callable[[Pose, Build, float], Pose]) -> Take:
    _check(take)
    rate = rate_of(take.times)
    people = [_with_pose(each, change(_pose_of(each), build_of(each.skeleton), rate)) for each in take.performances]
    return replace(take, performances=tuple(people))


def build_of(skeleton: Skeleton) -> Build:
    bones = skeleton.anatomy.bones
    parents = {bone.name: bone.parent for bone in bones if bone.parent}
    offsets = dict(zip(skeleton.anatomy.bone_names, skeleton.offsets, strict=True))
    hip, ankle = (skeleton.rest_heads[skeleton.anatomy.bone_names.index(name), 2] for name in ("LeftUpLeg", "LeftFoot"))
    return Build(parents, offsets, hip - ankle, ankle)


def _pose_of(performance: Performance) -> Pose:
    return pose_of(performance.skeleton, performance.states.astype(float))


def pose_of(skeleton: Skeleton, states: np.ndarray) -> Pose:
    posed, names = skeleton.pose(states), skeleton.anatomy.bone_names
    return {name: BoneMotion(posed.rotations[:, k], posed.positions[:, k]) for k, name in enumerate(names)}


def _with_pose(performance: Performance, pose: Pose) -> Performance:
    vectors = to_vector(build_of(performance.skeleton).local_turns(pose))
    states = np.empty(performance.states.shape)
    states[:, POSITION], states[:, ROTATION] = pose["Hips"].head, vectors[:, 0]
    states[:, JOINTS] = performance.skeleton.anatomy.angles_of(vectors)
    return _with_states(performance, states)


def _with_states(performance: Performance, states: np.ndarray) -> Performance:
    only, unseen = Hypotheses(states[:, None], np.zeros((len(states), 1))), (None,) * len(performance.keypoints)
    return replace(performance, states=states, hypotheses=only, keypoints=unseen, corrections=(), original=None)


def _excerpt(take: Take, frames: slice) -> Take:
    def cut(value: Any) -> Any:
        """Every array in a value runs over the frames, but for those of a body's build."""
        if isinstance(value, tuple):
            return tuple(map(cut, value))
        if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.name not in ("skeleton", "physique")]
            return replace(value, **{name: cut(getattr(value, name)) for name in names})
        return value[frames] if isinstance(value, np.ndarray) else value

    times = take.times[frames]
    views = [
        replace(view, camera=view.camera.resampled(take.times, times)) if view.camera.moves else view
        for view in take.views
    ]
    performances = tuple(cut(replace(each, corrections=(), original=None)) for each in take.performances)
    return replace(take, times=times, views=tuple(views), performances=performances)
