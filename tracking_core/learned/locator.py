"""The locator: a small network that finds the joints' centres in the detector's own feature maps.

The detector marks where people annotate a joint, which wanders over the body with the view and the clothes. Its inner
maps, learned from photographs, hold more than its landmarks show. The locator reads them about each landmark, lets the
joints confer, and says where each centre is, how deep, and how sure that is. `tools/training` makes its weights.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..body.anatomy import both_sides
from ..observations import KEYPOINT_NAMES, keypoint_indices
from .layers import Layers, normalised, silu

JOINT_NAMES = both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle", "Heel", "Toe")
JOINTS, _HIPS = keypoint_indices(*JOINT_NAMES), keypoint_indices(*both_sides("Hip"))


class Window(NamedTuple):
    """A square of samples from one feature map."""

    cells: int  # along the map's side
    channels: int
    samples: int  # along the window's side
    spacing: float  # cells


WINDOWS = (
    Window(64, 24, 5, 1),
    Window(64, 48, 3, 1.5),
    Window(32, 32, 3, 1.25),
    Window(16, 88, 2, 1),
    Window(8, 144, 1, 0),
)
LOCAL = sum(window.samples**2 * window.channels for window in WINDOWS)
SUMMARY = 288  # features in the detector's last layer
WHOLE = SUMMARY + 6 * len(KEYPOINT_NAMES)
BLOCKS = 3
_DOUBTFUL = 0.02  # crops: the sigma at which confidence is a half
RELATIVE_HEIGHT = 1.6  # metres: about the body that the detector's own 3D points assume


def _taps(window: Window) -> Floats:
    """(samples², 2), in cells."""
    steps = (np.arange(window.samples) - (window.samples - 1) / 2) * window.spacing
    return np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)


_TAPS = np.concatenate([_taps(window) for window in WINDOWS])
_TAP_CELLS = np.repeat([window.cells for window in WINDOWS], [window.samples**2 for window in WINDOWS])[:, None]
_TAP_ENDS = np.cumsum([0, *(window.samples**2 for window in WINDOWS)])


@dataclass(frozen=True)
class Reading:
    """What the locator is shown of one crop."""

    local: Floats  # (J, LOCAL): the windows about each joint's landmark
    whole: Floats  # (WHOLE,): the detector's last features, and its answer

    @classmethod
    def of(cls, maps: Sequence[Floats], summary: Floats, points: Floats, relative: Floats, logits: Floats) -> "Reading":
        """From a map (cells, cells, channels) for each of WINDOWS, the last features (SUMMARY,), and the K landmarks.

        Those have `points` (K, 2) from 0 to 1 across the crop, `relative` (K, 3) in metres along the crop's axes, and
        `logits` (K,) of being visible.
        """
        places = np.clip(points[JOINTS, None] * _TAP_CELLS - 0.5 + _TAPS, 0, _TAP_CELLS - 1.001)
        first = places.astype(np.intp)
        shares = np.stack([1 - (places - first), places - first], -1).astype(np.float32)
        weights = (shares[:, :, 1, :, None] * shares[:, :, 0, None]).reshape(*first.shape[:2], 1, 4)
        corners = (first[..., 1:] + [0, 0, 1, 1]) * _TAP_CELLS + first[..., :1] + [0, 1, 0, 1]
        windows = [
            (weights[:, a:b] @ each.reshape(-1, each.shape[-1]).take(corners[:, a:b], 0)).reshape(len(JOINTS), -1)
            for each, a, b in zip(maps, _TAP_ENDS[:-1], _TAP_ENDS[1:], strict=True)
        ]
        answer = np.column_stack([points - points[_HIPS].mean(0), relative, logits.clip(-8, 8)])
        return cls(np.concatenate(windows, 1), np.concatenate([summary, answer.ravel()], dtype=np.float32))


class Located(NamedTuple):
    """For each of JOINTS, along the crop's axes."""

    offsets: Floats  # (..., J, 2): from the landmark to the joint's centre, in crops
    relative: Floats  # (..., J, 3): metres about the hips, for a body of RELATIVE_HEIGHT
    sigmas: Floats  # (..., J): how far off the centre is likely to be, in crops

    @property
    def confidence(self) -> Floats:
        """(..., J), from 0 to 1."""
        confidence: Floats = 1 / (1 + (self.sigmas / _DOUBTFUL) ** 2)
        return confidence


class Locator:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._layer = Layers(weights)

    def __call__(self, reading: Reading) -> Located:
        """Readings may be stacked along leading axes."""
        layer, by_joint = self._layer, (*reading.local.shape[:-1], -1)
        context = silu(layer("context", reading.whole))
        joints = layer("narrow", silu(layer("enter", reading.local)))
        for k in range(BLOCKS):
            own = normalised(joints)
            told = layer(f"tell.{k}", own).reshape(*context.shape[:-1], -1)
            heard = layer(f"hear.{k}", silu(layer(f"confer.{k}", np.concatenate([told, context], -1))))
            mixed = layer(f"mix.{k}", np.concatenate([own, heard.reshape(by_joint)], -1))
            joints = joints + layer(f"merge.{k}", silu(mixed))
        outputs = layer("leave", joints) + layer("skip", reading.whole).reshape(by_joint)
        return Located(outputs[..., :2], outputs[..., 2:5], np.exp(outputs[..., 5]))
