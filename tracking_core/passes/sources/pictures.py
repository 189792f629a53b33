"""The pictures about a take that is nearly solved: outlines, which also give the widths, and registration."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.metaballs import PHYSIQUE
from ...evidence.interface import BODY, Evidence, camera_key
from ...evidence.silhouette import TangentRays
from ...evidence.user.anchor import SmoothChange
from ...progress import Report
from ...sensing.outlines import Outline, Silhouettes
from ...solvers.smoother import Estimate
from .. import weights
from ..block_priors import physique_prior
from ..refinement import WINDOW
from .interface import Round, Source, TakeEvidence
from .registration import Crop, register

RAYS = 96  # of each outline


def pixel_heights(estimate: Estimate, view: int) -> Floats:
    """(T,): the pixels that the body's height would span in a view."""
    camera, states = estimate.shared[camera_key(view)], estimate.states
    depths = camera.to_local(states[:, None, :3], np.arange(len(states)))[:, 0, 2]
    return estimate.shared[BODY].height * camera.focal[0] / np.maximum(depths, 0.3)


def on_frames(estimate: Estimate, view: int, places: Floats, outlines: Sequence[Outline | None]) -> dict[int, Outline]:
    """Outlines by frame, from pictures taken at `places` (S,), in frames from the take's first.

    A camera that is out of step sees each limb a little early or late, so every point is moved as its limb moves.
    """
    camera, count, found = estimate.shared[camera_key(view)], len(estimate.states), {}
    for place, outline in zip(places.tolist(), outlines, strict=True):
        if outline is None or not 0 <= (frame := round(place)) < count:
            continue
        frames = np.clip([frame, frame + int(np.sign(place - frame))], 0, count - 1)
        if abs(place - frame) > 0.05:
            now, other = camera.project(estimate.shared[BODY].pose(estimate.states[frames]).markers, frames)
            nearness = 1 / (((outline.pixels[:, None] - now) ** 2).sum(-1) + 1) ** 2
            moves = nearness @ (other - now) / nearness.sum(1, keepdims=True)
            outline = replace(outline, pixels=(outline.pixels - abs(place - frame) * moves).astype(np.float32))
        found[frame] = outline
    return found


@dataclass
class PictureSource(Source):
    """For a take of `rate` frames a second, in which the person is `sighted` on this many frames.

    Args:
        outlines: For each view, by frame, given an estimate of the take.
        crops: For each view, by rising frame, with how sure its detector was (T,). They are `stride` frames apart.
    """

    outlines: Callable[[Estimate], Mapping[int, Mapping[int, Outline]]]
    crops: Mapping[int, tuple[Iterable[tuple[int, Crop]], Floats]]
    stride: int
    sighted: int
    rate: float
    iterations: int

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence | None:
        if round != Round.FINE:
            return None
        evidence: list[Evidence[Any]] = []
        priors = {}
        outlines = {view: by_frame for view, by_frame in self.outlines(estimate).items() if by_frame}
        for view, by_frame in outlines.items():
            # Neighbouring frames' masks err alike, so half as many count for much more than half.
            extent = weights.MASK_OUTLINES.extent * np.sqrt(len(by_frame) / max(self.sighted, 1))
            silhouettes = Silhouettes.of(by_frame, pixel_heights(estimate, view))
            evidence.append(TangentRays(view, silhouettes, replace(weights.MASK_OUTLINES, extent=extent)))
            priors[PHYSIQUE] = physique_prior(weights.USUAL_WIDTHS * np.sqrt(min(len(estimate.states), WINDOW)))
        for done, (view, (crops, confidence)) in enumerate(self.crops.items(), 1):
            # A template's colours are taken under the keypoints' bias, which several views' outlines would remove.
            evidence += register(estimate, confidence, view, crops, self.stride, with_places=len(outlines) < 2)
            progress(done / len(self.crops))
        if not evidence:
            return None
        # Only some frames have pictures. Without this, each of those would be a small jump.
        markers = estimate.shared[BODY].pose(estimate.states).markers
        evidence.append(SmoothChange(markers, weights.PICTURE_CHANGE / self.rate**2))
        return TakeEvidence(evidence, self.iterations, priors)
