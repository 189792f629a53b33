"""Average a mask to show the face on: python -m limber.tools.training.face_mask AVATARS FACEKIT OUT.npz

Its points are where the face network puts its landmarks on rendered heads, and its shapes are how those points move.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay

from ...addon.capture.detect.face_network import EYE_CORNERS, FaceNetwork
from ...addon.capture.formats.bvh import TO_Y_UP
from ...tracking_core.arrays import Floats
from ...tracking_core.body.arkit import ARKIT_NAMES
from ...tracking_core.body.face import CHANNELS, GAZE, SHAPES, arkit_weights
from . import heads
from .booth import Booth
from .record_parts import add_avatar_arguments, avatar_loaders

_HEADS = 16
# Landmarks: closed rings, each along the lower edge and back along the upper, and then the brows.
_EYES = (
    [33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246],
    [263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466],
)
_MOUTH = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 415, 310, 311, 312, 13, 82, 81, 80, 191]
_LIPS = [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 409, 270, 269, 267, 0, 37, 39, 40, 185]
_BROWS = ([70, 63, 105, 66, 107], [300, 293, 334, 296, 336])
_IRIS, _IRIS_POINTS = 0.003, 10  # its radius in body heights
_GAZE_SLIDE = 0.0035


def _sampled(head: heads.Head, booth: Booth, network: FaceNetwork) -> Floats:
    """(1 + S, 468, 3): the landmarks, and their moves; NaN for a shape that the head lacks."""
    parted = 0.3 * head.shapes[SHAPES.index("jawOpen")]  # so that the lips can be told apart
    mesh = replace(head.mesh, points=head.mesh.points + parted)
    vertices = heads.landmark_vertices(mesh, booth, network, head.shapes.any((0, 2)))
    moves = np.where(head.shapes.any((1, 2), keepdims=True), head.shapes[:, vertices], np.nan)
    return np.concatenate([head.mesh.points[None, vertices], moves])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_avatar_arguments(parser)
    for name in ("facekit", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    booth, network, rng = Booth(), FaceNetwork(), np.random.default_rng(0)
    facekit, samples = heads.FaceKit(arguments.facekit), []
    for load in avatar_loaders(arguments, held_out=False)[::2][:_HEADS]:
        head = heads.from_avatar(load(True), rng)
        samples += [_sampled(each, booth, network) for each in (head, facekit.head(head, booth, network, rng))]
    mean = np.nanmean(samples, 0) @ TO_Y_UP
    points, moves = mean[0] - mean[0, EYE_CORNERS].mean(0), dict(zip(SHAPES, mean[1:], strict=True))
    for ring, side in zip(_EYES, ("Right", "Left"), strict=True):  # The lids must meet.
        blink = moves[f"eyeBlink{side}"]
        blink[ring[:8:-1]] = points[ring[1:8]] + blink[ring[1:8]] - points[ring[:8:-1]]

    faces = Delaunay((points + 0.5 * moves["jawOpen"])[:, [0, 2]]).simplices
    faces = faces[~np.any([np.isin(faces, ring).all(1) for ring in (*_EYES, _MOUTH)], 0)]
    is_iris, rings = np.zeros(len(faces), bool), [*_EYES, _MOUTH, _LIPS]
    shapes = np.array([moves.get(name, 0 * points) for name in ARKIT_NAMES])
    around = np.linspace(0, 2 * np.pi, _IRIS_POINTS, endpoint=False)
    for ring, side in zip(_EYES, ("Right", "Left"), strict=True):
        disc = points[ring].mean(0) + np.column_stack(
            [_IRIS * np.cos(around), 0 * around + 0.001, _IRIS * np.sin(around)]
        )
        rings.append(own := list(range(len(points), len(points) + len(disc))))
        slides = np.zeros((len(ARKIT_NAMES), 1, 3))
        for left, up in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            gaze = np.zeros(len(CHANNELS))
            gaze[GAZE] = left, up
            slides[(arkit_weights(gaze) > 0) & np.char.endswith(ARKIT_NAMES, side)] = _GAZE_SLIDE * np.array(
                [left, 0, up]
            )
        slides[ARKIT_NAMES.index(f"eyeBlink{side}")] = 0, 0.002, 0
        points, shapes = np.vstack([points, disc]), np.hstack([shapes, slides.repeat(len(disc), 1)])
        faces = np.vstack([faces, [(own[0], a, a + 1) for a in own[1:-1]]])
    is_iris = np.arange(len(faces)) >= len(is_iris)
    chains = [*([*ring, ring[0]] for ring in rings), *_BROWS]
    lines = np.concatenate([np.column_stack([chain[:-1], chain[1:]]) for chain in chains])
    arrays = {"faces": faces.astype("i2"), "is_iris": is_iris, "lines": lines.astype("i2")}
    np.savez_compressed(arguments.out, points=points.astype("f4"), shapes=shapes.astype("f2"), **arrays)


if __name__ == "__main__":
    main()
