"""Render hands or faces and run their network: python -m limber.tools.training.record_parts hands|faces AVATARS OUT

Each seed gives one file of `OUT`, with what the reader is shown of each crop and what it should say.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from ...addon.capture.detect.blazepose import Region
from ...addon.capture.detect.face_network import FACE_CROP, FaceNetwork, face_region
from ...addon.capture.detect.hand_network import HAND_CROP, HandNetwork, hand_region
from ...addon.capture.formats.bvh import TO_Y_UP
from ...tracking_core.arrays import Floats
from ...tracking_core.body.face import HEAD_DIRECTIONS
from ...tracking_core.rotations import to_matrix
from . import hands, heads
from .booth import Booth, flat, jostled

Row = dict[str, Any]
HELD_OUT = ("X_", "NHPI_M_2")  # for validation, and for the benchmark's `acting` table
TAKE = 16  # crops in a row of one face under one light
_HAND_CROPS, _FACE_TAKES = 400, 20  # from one seed
_ANNY_SHARE, _FACEKIT_SHARE, _OTHER_HAND_SHARE = 0.3, 0.35, 0.08


def _along(region: Region, directions: Floats) -> Floats:
    """Directions (N, 3) in the crop's axes, from the camera's."""
    return np.column_stack([directions[:, :2] @ region.axes, directions[:, 2]])


def _pixels(low: float, high: float, rng: np.random.Generator) -> int:
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def hand_rows(hand: hands.Hand, booth: Booth, network: HandNetwork, rng: np.random.Generator) -> Iterator[Row]:
    """Left hands from every side, and a few right ones that the reader must tell from them."""
    booth.show(hand.mesh, rng)
    poses, earlier = hand.poses(_HAND_CROPS, rng), None
    for turns, joints in zip(poses, hand.posed_joints(poses), strict=True):
        view = Rotation.random(random_state=rng).as_matrix()
        shift = np.array([0, 0, np.exp(rng.uniform(-1.5, 0.5))]) - view @ joints.mean(0)
        places = flat(joints @ view.T + shift)
        region = jostled(hand_region(places), rng.choice([0.025, 0.05]), rng)
        booth.light(rng)
        figure = booth.draw(hand.posed_mesh(turns, joints, rng.normal(0, [0.35, 0.5, 0.25])), view, shift, region)
        if is_other := rng.random() < _OTHER_HAND_SHARE:
            figure = figure.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        blur = rng.exponential(0.035) * (rng.random() < 0.35)
        crop = booth.film(figure, earlier if rng.random() < 0.15 else None, _pixels(50, 240, rng), HAND_CROP, blur, rng)
        earlier = figure.rotate(rng.uniform(0, 360))
        if (found := network(crop)).presence > 0.2:
            yield found.features._asdict() | {
                "directions": _along(region, hands.directions(turns[None])[0] @ view.T),
                "gaps": hands.tip_gaps(joints),
                "is_other": is_other,
                "crop": crop,
            }


def face_rows(head: heads.Head, booth: Booth, network: FaceNetwork, rng: np.random.Generator) -> Iterator[Row]:
    """Takes of one face, each with its own features, light and camera."""
    shading, marked = head.shading(), heads.landmark_vertices(head.mesh, booth, network)
    known = head.shapes.any((1, 2))
    for _ in range(_FACE_TAKES):
        own, shaded = head.varied(rng), shading * (rng.random() < 0.6)
        booth.show(own.mesh, rng)
        booth.light(rng)
        usual, pixels = rng.normal(0, [0.16, 0.25, 0]), _pixels(75, 230, rng)
        shift = np.array([0, 0, np.exp(rng.uniform(-1.5, 0.5))])
        frames = rng.random(4) if rng.random() < 0.15 else None
        # The reader is told how the face looks on average, and some people keep still, or smile throughout.
        liveliness, held = rng.uniform(0.25, 1.25), heads.expression(known, rng)
        holding, busy = rng.uniform(0, 1.1) * (rng.random() < 0.3), rng.uniform(0.3, 1.4)
        for _ in range(TAKE):
            turn = (usual + liveliness * rng.normal(0, [0.18, 0.36, 0.1])).clip(-1.15, 1.15)
            view = heads.FACING @ to_matrix(turn)
            channels = heads.expression(known, rng, busy)
            if rng.random() < holding:
                channels = np.where(held > 0, held * rng.uniform(0.7, 1), channels)
            rows = own.rows(channels, rng.normal(-turn / 2, 0.15), shaded)
            region = jostled(face_region(flat(rows[marked, :3] @ view.T + shift)), 0.02, rng)
            figure = booth.draw(rows, view, shift, region)
            if frames is not None:
                heads.draw_glasses(figure, view, shift, region, frames)
            crop = booth.film(figure, None, pixels, FACE_CROP, rng.exponential(0.015) * (rng.random() < 0.2), rng)
            found = network(crop)
            yield found.features._asdict() | {
                "directions": _along(region, HEAD_DIRECTIONS @ TO_Y_UP.T @ view.T),
                "channels": channels,
                "points": found.points,
                "presence": found.presence,
                "crop": crop,
            }


def add_avatar_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("avatars", type=Path, help="a folder of VALID's, with their shape keys")
    parser.add_argument("--bench", type=Path, default=Path("../shared/bench"), help="for its reader of avatars")


def avatar_loaders(arguments: argparse.Namespace, held_out: bool) -> list[Callable[[bool], Any]]:
    """Each loads one, with its shapes or not. Nobody whom the benchmark shows in any outfit is among them."""
    sys.path.append(str(arguments.bench / "tools"))
    from actor import Avatar

    reserved = tuple("_".join(path.stem.split("_")[:3]) for path in arguments.bench.glob("avatars/*.glb"))
    paths = [path for path in sorted(arguments.avatars.glob("*.glb")) if not path.stem.startswith(reserved)]
    return [partial(Avatar, path) for path in paths if path.stem.startswith(HELD_OUT) == held_out]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("hands", "faces"))
    add_avatar_arguments(parser)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, required=True, metavar=("FIRST", "END"))
    parser.add_argument("--facekit", type=Path, help="ICT FaceKit's folder FaceXModel, for faces")
    parser.add_argument("--held-out", action="store_true", help="only the avatars that training leaves out")
    arguments = parser.parse_args()
    loaders = avatar_loaders(arguments, arguments.held_out)
    booth, hand_network, face_network = Booth(), HandNetwork(), FaceNetwork()
    facekit = heads.FaceKit(arguments.facekit) if arguments.part == "faces" else None

    @cache
    def anny_model() -> Any:
        import anny

        return anny.Anny()

    def rows(rng: np.random.Generator) -> Iterator[Row]:
        avatar = loaders[rng.integers(len(loaders))](bool(facekit))
        if facekit:
            head = heads.from_avatar(avatar, rng)
            head = facekit.head(head, booth, face_network, rng) if rng.random() < _FACEKIT_SHARE else head
            return face_rows(head, booth, face_network, rng)
        hand = hands.from_anny(anny_model(), rng) if rng.random() < _ANNY_SHARE else hands.from_avatar(avatar)
        return hand_rows(hand.varied(rng), booth, hand_network, rng)

    arguments.out.mkdir(parents=True, exist_ok=True)
    for seed in tqdm(range(*arguments.seeds), mininterval=30):
        made = list(rows(np.random.default_rng(seed)))
        columns = {name: np.array([row[name] for row in made], "f2") for name in made[0] if name != "crop"}
        np.savez(arguments.out / str(seed), **columns, crops=np.array([row["crop"] for row in made[::20]]))


if __name__ == "__main__":
    main()
