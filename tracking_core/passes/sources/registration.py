"""Registering a nearly solved take against one view's pictures, a stretch at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints
from ...body.metaballs import PHYSIQUE, SoftBody
from ...evidence.interface import BODY, camera_key
from ...evidence.patches import SeenPatches
from ...evidence.skin import soft_body
from ...parallel import in_parallel
from ...sensing.pictures import Pictures
from ...solvers.smoother import Estimate
from ...templates.patches import PatchedTemplate, Patches
from ...templates.samples import Template
from .. import weights

Crop = tuple[NDArray[np.uint8], Floats]  # RGB, and the affine map (2, 3) from its pixels to the picture's

CROP_SIDE = 144
_STRETCH = 240  # crops that are held at once, and share a template's colours
_PAINTED_FROM = 24  # of those
_BATCH = 16  # crops that are registered together; they show much the same samples


def register(
    estimate: Estimate,
    confidence: Floats,
    view: int,
    crops: Iterable[tuple[int, Crop]],
    stride: int,
    with_places: bool = True,
) -> list[SeenPatches]:
    """Patches' motions over `stride` frames, and their places, from crops by rising frame.

    Each stretch's template takes its colours once, from the frames of highest `confidence` (T,). It is never updated
    from its own matches, so it cannot drift.
    """
    skeleton, crops, places, motions = estimate.shared[BODY], iter(crops), [], []
    patched = PatchedTemplate.of(Template.of_body(skeleton, estimate.shared[PHYSIQUE]), skeleton.height)
    while len(stretch := dict(islice(crops, _STRETCH))) > 1:
        frames, pictures = np.array(list(stretch)), Pictures.of(stretch, len(estimate.states))
        if with_places:
            # The surest of each moment, so that every side that the person shows is painted.
            moments = np.array_split(frames, min(len(frames), _PAINTED_FROM))
            sure = np.array([moment[confidence[moment].argmax()] for moment in moments])
            painted = patched.template.painted(_body(estimate, sure), estimate.shared[camera_key(view)], pictures, sure)
            patched = replace(patched, template=painted)
        batches = [frames[first : first + _BATCH + 1] for first in range(0, len(frames) - 1, _BATCH)]
        work = partial(_registered, patched, estimate, view, [pictures.halved(), pictures], with_places)
        for batch, (motion, place) in zip(batches, in_parallel(work, batches), strict=True):
            motions.append(motion.only(np.diff(batch) == stride))
            places += [place.only((batch > batch[0]) | (batch == frames[0]))] if place else []
    kinds = ((places, weights.PATCH_PLACES, 1), (motions, weights.PATCH_MOTIONS, 1 + stride))
    return [
        SeenPatches(view, Patches.joined(parts), weight * stride, span)
        for parts, weight, span in kinds
        if any(len(part.frames) for part in parts)
    ]


def _body(estimate: Estimate, frames: Ints) -> SoftBody:
    return soft_body(estimate.shared[BODY].pose(estimate.states[frames]), estimate.shared)


def _registered(
    patched: PatchedTemplate, estimate: Estimate, view: int, levels: Sequence[Pictures], with_places: bool, frames: Ints
) -> tuple[Patches, Patches | None]:
    placement = patched.placement(_body(estimate, frames), estimate.shared[camera_key(view)], levels, frames)
    return patched.motions(placement), patched.places(placement) if with_places else None
