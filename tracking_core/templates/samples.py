"""A template as fixed samples on the body's skin, so that posing it needs no render."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..body.anatomy import BONE_NAMES, other_side
from ..body.metaballs import Physique, SoftBody
from ..body.skeleton import Skeleton
from ..body.surface import rest_surface
from ..cameras.camera import Camera
from ..rotations import unit
from ..sensing.pictures import Pictures

SPACING = 0.036  # body heights between samples
_GRAZING = 0.3  # cosine: skin that is seen more obliquely than this mixes with what is behind it
_OTHER_SIDE = np.array([BONE_NAMES.index(other_side(name)) for name in BONE_NAMES])
_GUESSED = np.where(np.array(BONE_NAMES) == "Head", 0.02, 0.4)  # The back of a limb looks like its front; not a head's.


def cells_of(bones: Ints, offsets: Floats, side: float) -> Ints:
    """(P,), counted from 0: the cube that each point (P, 3) is in, on its bone (P,). One is centred on each head."""
    keys = np.column_stack([bones, np.floor(offsets / side + 128.5)]).astype(np.int64) @ 256 ** np.arange(
        4, dtype=np.int64
    )
    return np.unique(keys, return_inverse=True)[1]


@dataclass(frozen=True)
class Placed:
    """R of a template's samples, on N poses as one camera sees them."""

    samples: Ints  # (R,): those that face the camera in any of the poses
    points: Floats  # (N, R, 3) in the world
    pixels: Floats  # (N, R, 2)
    clarity: Floats  # (N, R): 1 face on, and 0 where turned away, behind a nearer part or out of the picture


@dataclass(frozen=True)
class Template:
    """S samples, each fixed to a bone."""

    bones: Ints  # (S,)
    offsets: Floats  # (S, 3): metres, in the bone's frame
    normals: Floats  # (S, 3)
    tones: Floats  # (S, 3), in standard deviations
    reliability: Floats  # (S,), 0 to 1: in those tones
    shading: float = 1.0  # standard deviations by which light changes their brightness

    @classmethod
    def of_points(cls, bones: Ints, offsets: Floats, normals: Floats, tones: Floats, spacing: float) -> "Template":
        """From many points of skin, one for each cube of side `spacing` on a bone: the middle one, evened out."""
        cells = cells_of(bones, offsets, spacing)
        counts = np.bincount(cells)

        def means(values: Floats, weights: Floats | float = 1.0) -> Floats:
            totals = np.bincount(cells, weights * np.ones(len(cells)))
            return np.stack([np.bincount(cells, weights * column) / totals for column in values.T], 1)

        order = np.lexsort((np.linalg.norm(offsets - means(offsets)[cells], axis=1), cells))
        middles, kept = order[np.cumsum(counts) - counts], counts > 0.3 * np.median(counts)
        nearness = np.exp(-0.5 * ((offsets - offsets[middles][cells]) ** 2).sum(1) / (0.25 * spacing) ** 2)
        normals, tones = unit(means(normals, nearness))[kept], means(tones, nearness)[kept]
        return cls(bones[middles[kept]], offsets[middles[kept]], normals, tones, np.ones(len(tones)))

    @classmethod
    def of_body(cls, skeleton: Skeleton, physique: Physique, spacing: float = SPACING) -> "Template":
        """On the metaballs' skin, and not yet painted."""
        surface = rest_surface(skeleton, physique, 64)
        bones, tones = surface.weights.argmax(1), np.zeros_like(surface.vertices)
        offsets = surface.vertices - skeleton.rest_heads[bones]
        return cls.of_points(bones, offsets, unit(surface.normals), tones, spacing * skeleton.height)

    @cached_property
    def sigmas(self) -> Floats:
        """(3,): how far a true match's tones stray. On a busy pattern, a small slip changes them a lot."""
        places = np.column_stack([self.bones, self.offsets])
        steps = np.abs(self.tones - self.tones[KDTree(places).query(places, 2)[1][:, 1]])
        return np.maximum([self.shading, 1, 1], np.average(steps, 0, self.reliability**2 + 1e-9))

    def placed(self, body: SoftBody, camera: Camera, frames: Ints) -> Placed:
        posed, eyes = body.posed, camera.pose_at(frames)[1].astype(np.float32)
        rotations, heads = posed.rotations.astype(np.float32), posed.positions.astype(np.float32)
        gazes = np.einsum("njab,nja->njb", rotations, eyes[:, None] - heads)[:, self.bones] - self.offsets
        facing = np.einsum("nsa,sa->ns", unit(gazes), self.normals)
        samples = np.flatnonzero(facing.max(0) > _GRAZING)
        bones = self.bones[samples]
        points = heads[:, bones] + np.einsum("nrab,rb->nra", rotations[:, bones], self.offsets[samples].astype("f4"))
        pixels = camera.project(points, frames)
        shown = ~body.hides(eyes[..., None], points.swapaxes(1, 2), 0.05) & ((pixels > 0) & (pixels < camera.size)).all(
            -1
        )
        return Placed(samples, points, pixels, np.clip((facing[:, samples] - _GRAZING) / 0.4, 0, 1) * shown)

    def painted(self, body: SoftBody, camera: Camera, pictures: Pictures, frames: Ints) -> "Template":
        """With the tones that `frames` (N,) show on the body's N poses. It never changes again, so it cannot drift."""
        placed = self.placed(body, camera, frames)
        seen, weights = pictures.read(frames, placed.pixels)[0], placed.clarity + 1e-6
        for _ in range(3):  # Readings that disagree were misplaced, and each frame has its own exposure.
            tones = np.einsum("nr,nrc->rc", weights, seen) / weights.sum(0)[:, None]
            seen -= (np.einsum("nr,nrc->nc", weights, seen - tones) / weights.sum(1)[:, None])[:, None]
            weights = (placed.clarity + 1e-6) / (1 + ((seen - tones) ** 2).sum(-1))
        all_tones, reliability = np.zeros_like(self.tones), np.zeros(len(self.bones))
        all_tones[placed.samples] = tones
        reliability[placed.samples] = weights.sum(0) / np.maximum(placed.clarity.sum(0), 0.7)
        return replace(self, tones=all_tones, reliability=reliability)._guessing()

    def _guessing(self) -> "Template":
        """Samples that were never seen take the tones of the nearest seen on their bone, or on its mirror image."""
        known, unknown = np.flatnonzero(self.reliability > 0.2), np.flatnonzero(self.reliability < 0.1)
        if not len(known):
            return self
        places = np.column_stack([np.abs(self.offsets[:, 0]), 0.3 * self.offsets[:, 1], self.offsets[:, 2]])
        distances = cdist(places[unknown], places[known])
        distances += 10 * (
            np.minimum(self.bones, _OTHER_SIDE[self.bones])[known]
            != np.minimum(self.bones, _OTHER_SIDE[self.bones])[unknown, None]
        )
        tones, reliability = self.tones.copy(), self.reliability.copy()
        tones[unknown] = self.tones[known[distances.argmin(1)]]
        reliability[unknown] = _GUESSED[self.bones[unknown]] * (distances.min(1) < 1)
        return replace(self, tones=tones, reliability=reliability)
