"""A reader: a small network that finds a hand's or a face's pose in the feature maps of a landmark network.

Those maps were learned from photographs and hold more than the landmarks show, depth above all. `tools/training` makes
the weights.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .layers import Layers, normalised, silu

BLOCKS = 3


class Features(NamedTuple):
    """What a reader is shown of one crop."""

    local: Floats  # (P, C): features at P places
    whole: Floats  # (W,): the landmark network's last features, and its answer


class Reader:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._layer = Layers(weights)
        self._filters, self._biases = (weights[name].astype(np.float32) for name in ("filters", "biases"))

    def embed(self, features: Features) -> Floats:
        """All that the reader keeps of a crop, (E,)."""
        local = silu((features.local[:, None] @ self._filters)[:, 0] + self._biases)
        return self._layer("local", local.ravel()) + self._layer("whole", features.whole)

    def traits(self, embeddings: Floats) -> Floats:
        """(..., F): for a face, what is averaged over a take to tell the performer's features from expressions."""
        return np.concatenate([embeddings, silu(self._layer("traits", normalised(embeddings)))], -1)

    def __call__(self, embeddings: Floats, usual: Floats | None = None) -> Floats:
        """The outputs (..., O) for embeddings (..., E). A face's reader needs the `usual` traits (F,)."""
        layer = self._layer
        values = embeddings if usual is None else embeddings + layer("take", usual)
        for k in range(BLOCKS):
            values = values + layer(f"merge.{k}", silu(layer(f"mix.{k}", normalised(values))))
        return layer("leave", values)
