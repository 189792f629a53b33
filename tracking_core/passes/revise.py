"""Solve Again: the user's corrections become evidence, and only the frames near them change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import binary_dilation, binary_propagation

from ..arrays import Bools, Floats
from ..body.anatomy import DOF
from ..body.articulation import ROTATION
from ..cameras.camera import Camera
from ..corrections import Correction, Feel
from ..errors import InputError
from ..evidence.interface import BODY, Evidence
from ..evidence.user.anchor import Anchor, SmoothChange
from ..evidence.user.pins import Pins
from ..learned.features import Attitude
from ..learned.lifter import Lifted, Lifter
from ..progress import Report, ignore
from ..solvers.smoother import Estimate, Smoother
from ..take import Original, Performance, Take, rate_of
from .filtering import shared_blocks, skeleton_problem
from .ground.footing import Footing
from .presets import Search
from .refinement import windows
from .solve import solve
from .sources.corrections import corrected_footing, corrected_view, pins_of
from .sources.interface import Round, Source, Start, TakeEvidence
from .sources.lifted import LiftedSource
from .sources.motion_prior import MotionPrior
from .starts.lifted import states_of, world_markers

_REACH = 1.5  # seconds on each side of a correction that may change
_CHANGE_SIGMA, _CHANGE_SIGMA_ALONE = 6.0, 2.0  # m/s²
_HOLD = np.repeat([60.0, 10, 2], [3, 3, DOF - 6])  # on the hips' position and turn, and on each joint angle
_HOLD_ALONE = np.repeat([200.0, 80, 25], [3, 3, DOF - 6])  # the same, where there are no keypoints
_ITERATIONS = 15


class _Corrected(Source):
    """All that a take still knows of a performance, under its corrections."""

    def __init__(self, take: Take, performance: Performance, views: Mapping[int, Lifted]) -> None:
        self._performance, self.pins = performance, pins_of(take, performance)
        self.views = {view: corrected_view(each, performance.corrections, self.pins) for view, each in views.items()}
        lifted = LiftedSource(self.views, [view.camera for view in take.views], rate_of(take.times))
        self._lifted = lifted if views else Source()
        self.presence = lifted.presence if views else 1.0
        self.viewpoints = self._lifted.viewpoints

    def footing(self, estimate: Estimate) -> Footing:
        found = self._lifted.footing(estimate) or Footing.only(self._performance.planted)
        return corrected_footing(found, self._performance.corrections)

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        lifted = self._lifted.take_evidence(estimate, round, progress) or TakeEvidence([])
        return TakeEvidence([*lifted.evidence, Pins(self.pins)])


@dataclass
class _Earlier(Source):
    """The `original` states (T, dof), which the frames that are `free` (T,) leave only as far as they must.

    `sources` are those that it was solved with, as far as they are still known. The search begins at `path`.
    """

    original: Floats
    sources: Sequence[Source]
    path: Floats
    free: Bools
    hold: Floats  # (dof,)
    change_sigma: float | None  # metres per frame², by which a pin may bend the motion

    def start(self, start: Start) -> Start:
        return replace(start, path=self.path, free=self.free)

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        was, pull = Estimate(self.original, estimate.shared), np.zeros_like(self.original)
        found = (source.take_evidence(was, round, progress) for source in self.sources)
        before = [piece for each in found if each for piece in each.evidence]
        for frames, held in windows(self.free):
            gradient = (
                Smoother(before, first=frames.start).linearise(Estimate(was.states[frames], was.shared))[1].gradient
            )
            moving = np.delete(np.arange(len(gradient)), held)
            pull[frames.start + moving] = gradient[moving]
        evidence: list[Evidence[Any]] = [Anchor(self.original, pull, self.hold)]
        if self.change_sigma:
            evidence.append(SmoothChange(was.shared[BODY].pose(self.original).markers, self.change_sigma))
        return TakeEvidence(evidence, _ITERATIONS)


def revise(
    take: Take,
    performance: Performance,
    lifter: Lifter,
    corrections: Sequence[Correction],
    feel: Feel,
    progress: Report = ignore,
) -> Performance:
    """The performance under a new list of corrections, which replaces its own, and a new feel.

    Raises:
        InputError: If a correction names a frame, view or hypothesis that the take lacks.
    """
    rate, cameras = rate_of(take.times), [view.camera for view in take.views]
    free = _frames_to_solve(take, performance, corrections, feel)
    seen = {view: each.at(take.times) for view, each in enumerate(performance.keypoints) if each and each.found.any()}
    views = {view: lifter(keypoints, cameras[view], Attitude.LEVEL) for view, keypoints in seen.items()}
    original = performance.original or Original(performance.states, performance.planted, performance.feel)
    tracked = replace(performance, corrections=(), planted=original.planted, feel=original.feel, original=original)
    revised = replace(tracked, corrections=tuple(corrections), feel=feel)
    after = _Corrected(take, revised, views)
    # Doubted alike. Otherwise what cancels the lifter's pull would outlast it near a pin, and fling the limb.
    before = _Corrected(take, tracked, {view: corrected_view(each, (), after.pins) for view, each in views.items()})

    path = np.where(free[:, None], _first_guess(revised, original, after.views, cameras), performance.states)
    hold, change_sigma = (_HOLD, _CHANGE_SIGMA) if views else (_HOLD_ALONE, _CHANGE_SIGMA_ALONE)
    pinned = any(correction.values for correction in corrections)
    sources = [MotionPrior([before], rate, tracked.feel), before]
    earlier = _Earlier(
        original.states.astype(float), sources, path, free, hold, change_sigma / rate**2 if pinned else None
    )
    problem = skeleton_problem(shared_blocks(performance.skeleton, cameras), len(take.times))
    sources = [MotionPrior([after], rate, feel), after, earlier]
    estimate = solve(problem, sources, Search(), progress, [Round.ROUGH]).estimate
    planted = np.where(free[:, None], after.footing(estimate).planted, performance.planted)
    return replace(revised, states=estimate.states, planted=planted)


def _frames_to_solve(take: Take, performance: Performance, corrections: Sequence[Correction], feel: Feel) -> Bools:
    """(T,): those near a correction that was added or taken back, and near the corrections that reach into those."""
    count, reach = len(take.times), round(_REACH * rate_of(take.times))
    changed, corrected = np.full(count, feel != performance.feel), np.zeros(count, bool)
    for correction in {*corrections, *performance.corrections}:
        if correction.last >= count or not 0 <= correction.view < len(take.views):
            raise InputError(f"a correction is outside the take's {count} frames or {len(take.views)} views")
        corrected[correction.frames] = True
        changed[correction.frames] |= corrections.count(correction) != performance.corrections.count(correction)
    # Whole stretches are solved afresh, so the result does not depend on the order in which they were corrected.
    return np.asarray(binary_propagation(changed, mask=binary_dilation(changed | corrected, iterations=reach)))


def _first_guess(
    performance: Performance, original: Original, views: Mapping[int, Lifted], cameras: Sequence[Camera]
) -> Floats:
    """The original states (T, dof), but the lifter's where sides are swapped: that is too far for the solver to go."""
    states = original.states.astype(float)
    if swaps := [correction.frames for correction in performance.corrections if correction.kind == "swap"]:
        if not views:
            raise InputError("left and right can be swapped only in a take that was tracked with keypoints")
        guesses = states_of(world_markers(views[min(views)], cameras[min(views)], performance.skeleton.height))
        for frames in swaps:
            states[frames, ROTATION.start :] = guesses[frames, ROTATION.start :]
    return states
