"""Registering a nearly solved take against one view's pictures, a stretch at a time."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..body.metaballs import PHYSIQUE
from ..evidence.interface import BODY, camera_key
from ..evidence.patches import SeenPatches
from ..evidence.skin import soft_body
from ..sensing.pictures import Pictures
from ..solvers.smoother import Estimate
from ..templates.patches import Patches, Quilt
from ..templates.samples import Template

Crop = tuple[NDArray[np.uint8], Floats]  # RGB, and the affine map (2, 3) from its pixels to the picture's

CROP_SIDE = 144
_PLACES, _MOTIONS = 1.25, 2.0  # the worth of a sample, for each frame that it stands for
_STRETCH = 240  # crops that are held at once, and share a template's colours
_PAINTED_FROM = 24  # of those
_BATCH = 16  # crops that are registered together; they show much the same samples


def crop_maps(estimate: Estimate, view: int, frames: Ints) -> Floats:
    """Affine maps (N, 2, 3) from the pixels of a crop about the body to the picture's."""
    markers = estimate.shared[BODY].pose(estimate.states[frames]).markers
    pixels = estimate.shared[camera_key(view)].project(markers, frames)
    low, high = pixels.min(1), pixels.max(1)
    steps = np.maximum(1.15 * (high - low).max(1), 32) / CROP_SIDE
    return np.dstack([steps[:, None, None] * np.eye(2), (low + high - steps[:, None] * CROP_SIDE) / 2])


def register(
    estimate: Estimate, confidence: Floats, view: int, crops: Iterable[tuple[int, Crop]], stride: int
) -> list[SeenPatches]:
    """Patches' places, and their motions over `stride` frames, from crops by rising frame.

    Each stretch's template takes its colours once, from the frames of highest `confidence` (T,). It is never updated
    from its own matches, so it cannot drift.
    """
    shared, crops, places, motions = estimate.shared, iter(crops), [], []
    skeleton, camera = shared[BODY], shared[camera_key(view)]
    quilt = Quilt.of(Template.of_body(skeleton, shared[PHYSIQUE]), skeleton.height)
    while len(stretch := dict(islice(crops, _STRETCH))) > 1:
        frames, pictures = np.array(list(stretch)), Pictures.of(stretch, len(estimate.states))
        levels = [pictures.halved(), pictures]
        # The surest of each moment, so that every side that the person shows is painted.
        sure = np.array(
            [part[confidence[part].argmax()] for part in np.array_split(frames, min(len(frames), _PAINTED_FROM))]
        )
        template = quilt.template.painted(
            soft_body(skeleton.pose(estimate.states[sure]), shared), camera, pictures, sure
        )
        scale = CROP_SIDE / float(np.median(pictures.to_map[:, 0, 0]))
        for first in range(0, len(frames) - 1, _BATCH):
            batch = frames[first : first + _BATCH + 1]
            body = soft_body(skeleton.pose(estimate.states[batch]), shared)
            place, motion = replace(quilt, template=template).register(body, camera, levels, batch, scale)
            places.append(place.only(np.arange(len(batch)) >= bool(first)))
            motions.append(motion.only(np.diff(batch) == stride))
    kinds = ((places, _PLACES, 1), (motions, _MOTIONS, 1 + stride))
    return [
        SeenPatches(view, Patches.joined(parts), worth * stride, span)
        for parts, worth, span in kinds
        if any(len(part.frames) for part in parts)
    ]
