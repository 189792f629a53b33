"""A measured model of the detector, so that training can use far more motion than could be rendered.

A small network gives the mean answers to a pose, of the detector and of the locator, and how far they stray. The
straying itself is replayed from recorded shots, which keeps its slow drift, its jitter and its gross mistakes.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import expit, logit
from torch import nn

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import MARKERS, both_sides, marker_indices
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.learned.features import RATE, Gaze
from ...tracking_core.learned.locator import JOINTS, RELATIVE_HEIGHT
from ...tracking_core.observations import KEYPOINT_NAMES, Keypoints
from ...tracking_core.rotations import swing, unit
from .shots import Shot

_NEAREST = dict.fromkeys(both_sides("Ear"), "Head") | dict.fromkeys(both_sides("Eye"), "Nose")
_NEAREST |= dict(zip(both_sides("Thumb"), both_sides("Index"), strict=True))
NEAREST_MARKERS = marker_indices(*(_NEAREST.get(name, name) for name in KEYPOINT_NAMES))
_HIPS, _NECK = marker_indices("LeftHip", "RightHip"), marker_indices("Neck")[0]
_UNITS = np.array([0.02, 0.02, 0.06, 0.06, 0.1, 2.0])  # typical sizes of an answer: flat, relative, confidence logit
_LOCATED = slice(len(KEYPOINT_NAMES), None)
_MARKERS = NEAREST_MARKERS + [NEAREST_MARKERS[joint] for joint in JOINTS]  # for A answers: keypoints, located joints


@dataclass(frozen=True)
class _Upright:
    """A pose as the detector's crop shows it, with the trunk upright."""

    gaze: Gaze
    roll: Floats  # (T, 3, 3): from the detector's 3D axes to the gaze's
    flat: Floats  # (T, A, 2): the marker nearest each answer
    points: Floats  # (T, P, 3)

    @classmethod
    def of(cls, markers: Floats, camera: Camera) -> "_Upright":
        local = camera.to_local(markers, np.arange(len(markers)))
        hips = local[:, _HIPS].mean(1)
        ahead = unit(hips)
        right = unit(np.cross(hips - local[:, _NECK], ahead))
        gaze = Gaze(np.stack([right, np.cross(ahead, right), ahead], 1), 1 / np.linalg.norm(hips, axis=1))
        roll = gaze.axes @ swing(np.array([0, 0, 1.0]), ahead)
        return cls(gaze, roll, gaze.flatten(local[:, _MARKERS]), (local - hips[:, None]) @ gaze.axes.swapaxes(1, 2))

    @property
    def inputs(self) -> Floats:
        return np.column_stack([4 * self.points.reshape(len(self.points), -1), self.gaze.scale]).astype("f4")

    def encode(self, shot: Shot) -> Floats:
        """The answers (T, A, 6) as departures from the truth."""
        pixels, confidence, relative = (
            np.hstack([getattr(shot.keypoints, name), getattr(shot.located, name)[:, JOINTS]])
            for name in ("pixels", "confidence", "relative")
        )
        logits = logit(confidence.clip(0.003, 0.997))
        flat = (self.gaze.flatten(shot.camera.rays(pixels)) - self.flat) / _sigmas(logits)
        relative = relative @ self.roll.swapaxes(1, 2) - RELATIVE_HEIGHT * self.points[:, _MARKERS]
        return (np.dstack([flat, relative, logits]) / _UNITS).astype("f4")

    def decode(self, answers: Floats, shot: Shot) -> Shot:
        answers = answers * _UNITS
        logits = answers[..., 5]
        logits[:, _LOCATED] = logits[:, _LOCATED].clip(-4, 3.5)
        pixels = shot.camera.to_pixels(self.gaze.rays(self.flat + answers[..., :2] * _sigmas(logits)))
        parts = pixels, expit(logits), (answers[..., 2:5] + RELATIVE_HEIGHT * self.points[:, _MARKERS]) @ self.roll
        plain, located = np.arange(_LOCATED.start), np.arange(_LOCATED.start)
        located[JOINTS] = np.arange(_LOCATED.start, len(_MARKERS))
        keypoints = [
            Keypoints(np.arange(len(pixels)) / RATE, *(p[:, rows] for p in parts)) for rows in (plain, located)
        ]
        return replace(shot, keypoints=keypoints[0], located=keypoints[1])


def _sigmas(logits: Floats) -> Floats:
    """(T, A, 1). The locator errs as far as its confidence says, so its answers are measured against that."""
    sigmas = np.ones_like(logits)
    sigmas[:, _LOCATED] = 1.5 * np.exp(-logits[:, _LOCATED] / 2)
    return sigmas[..., None]


class DetectorModel:
    def __init__(self, shots: list[Shot], steps: int = 8000) -> None:
        shots = [shot for shot in shots if shot.clear and shot.keypoints.found.all()]
        views = [_Upright.of(shot.markers, shot.camera) for shot in shots]
        inputs = torch.tensor(np.array([view.inputs for view in views]))
        answers = torch.tensor(np.array([v.encode(s) for v, s in zip(views, shots, strict=True)]))
        width, outputs = 256, 12 * len(_MARKERS)
        self._network = nn.Sequential(
            *(nn.Linear(3 * len(MARKERS) + 1, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()),
            *(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, outputs)),
        )
        self._fit(inputs.flatten(0, 1), answers.flatten(0, 1), steps)
        with torch.no_grad():
            means, log_sigmas = self._predict(inputs)
        self._strays = ((answers - means) / log_sigmas.exp()).numpy()

    def __call__(self, shot: Shot, rng: np.random.Generator) -> Shot:
        """The shot with keypoints such as the detector might have given."""
        view = _Upright.of(shot.markers, shot.camera)
        with torch.no_grad():
            means, log_sigmas = (part.numpy() for part in self._predict(torch.from_numpy(view.inputs)))
        strays = self._strays[rng.integers(len(self._strays)), :: rng.choice([-1, 1])]
        strays = strays * np.exp(rng.normal(-0.15, 0.25)) * np.append(np.full(5, rng.choice([-1, 1])), 1)
        return view.decode(means + np.exp(log_sigmas) * strays, shot)

    def _predict(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        with torch.autocast("cpu", torch.bfloat16):
            outputs = self._network(inputs)
        means, log_sigmas = outputs.float().unflatten(-1, (2, -1, 6)).unbind(-3)
        return means, log_sigmas.clamp(-4, 2.5)

    def _fit(self, inputs: torch.Tensor, answers: torch.Tensor, steps: int) -> None:
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.1)
        for _ in range(steps):
            rows = torch.randint(len(inputs), (256,))
            means, log_sigmas = self._predict(inputs[rows] + 0.02 * torch.randn(256, inputs.shape[1]))
            loss = ((answers[rows] - means).abs() * (-log_sigmas).exp() + log_sigmas).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
