"""The depth that cameras close together can see on the body."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.articulation import POSITION
from ...body.metaballs import PHYSIQUE
from ...evidence.interface import BODY, camera_key
from ...evidence.skin import soft_body
from ...evidence.stereo import StereoDepths
from ...progress import Report
from ...rotations import unit
from ...sensing.stereo import Grey, match_depths, stereo_groups
from ...solvers.smoother import Estimate
from ...templates.samples import Template
from ..weights import STEREO_SAMPLE
from .interface import Round, Source, TakeEvidence

_SPACING = 0.028  # body heights between samples
_KEPT = 240  # matches a frame
_SKIN_SIGMA = 0.012  # metres between the metaballs' skin and the performer's
_PATCH_REACH = 0.03  # metres from a limb's outline within which a patch may take it in
_LOCKS_ON = 0.7  # the chance that it then matches the outline and not the skin
_ITERATIONS = 8


@dataclass
class StereoSource(Source):
    """`crops` gives those of a group of views about an estimate, at some of the take's frames."""

    crops: Callable[[Estimate, Sequence[int]], Iterable[tuple[int, Sequence[Grey]]]]
    view_count: int

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence | None:
        if round != Round.STEREO:
            return None
        cameras = [estimate.shared[camera_key(view)] for view in range(self.view_count)]
        groups = stereo_groups(cameras, np.median(estimate.states[:, POSITION], 0))
        matched = [match_views(estimate, views, self.crops(estimate, views)) for views in groups]
        return TakeEvidence(matched, _ITERATIONS) if any(each.weights.any() for each in matched) else None


def match_views(estimate: Estimate, views: Sequence[int], crops: Iterable[tuple[int, Sequence[Grey]]]) -> StereoDepths:
    """Evidence from one group of views, given their crops at some of the take's frames."""
    skeleton, cameras = estimate.shared[BODY], [estimate.shared[camera_key(view)] for view in views]
    skin = Template.of_body(skeleton, estimate.shared[PHYSIQUE], _SPACING)
    shape = (len(estimate.states), _KEPT)
    samples, distances, weights = np.zeros(shape, int), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for frame, greys in crops:
        body = soft_body(skeleton.pose(estimate.states[[frame]]), estimate.shared)
        placed = skin.placed(body, cameras[0], np.array([frame]))
        if not (shown := placed.clarity[0] > 0).any():
            continue
        depths = match_depths(cameras, greys, placed.points[0, shown].astype(float))
        best = np.argsort(depths.sigmas)[:_KEPT]
        matched, slots = placed.samples[shown][best], (frame, slice(len(best)))
        rays = unit(placed.points[0, shown][best] - cameras[0].positions[0])
        rays = np.einsum("ra,rab->rb", rays, body.posed.rotations[0, skin.bones[matched]])
        samples[slots], distances[slots] = matched, depths.distances[best] - _overshoot(skin, matched, rays)
        weights[slots] = 1 / np.hypot(depths.sigmas[best], _SKIN_SIGMA)
    return StereoDepths(
        views[0], skin.bones[samples], skin.offsets[samples].astype(np.float32), distances, weights, STEREO_SAMPLE
    )


def _overshoot(skin: Template, samples: Ints, rays: Floats) -> Floats:
    """Metres (R,) by which matches are likely to lie behind their `samples` (R,), along `rays` in the bones' axes.

    A patch that takes in a limb's outline tends to match that, and the outline is as far away as the limb's middle.
    """
    radii = np.clip((skin.normals[samples] * skin.offsets[samples]).sum(1), 0.02, 0.15)
    facing = np.clip(-(skin.normals[samples] * rays).sum(1), 0, 1)
    to_outline = radii * (1 - np.sqrt(1 - facing**2))
    overshoot: Floats = _LOCKS_ON * radii * facing * np.exp(-((to_outline / _PATCH_REACH) ** 2))
    return overshoot
