"""Fit the metaballs to clothed avatars in everyday poses, and print the table for `tracking_core/body/flesh.py`.

    python -m limber.tools.fit_flesh BENCH_TOOLS AVATARS CORPUS.npz

BENCH_TOOLS holds the benchmark's `actor.py`, AVATARS holds .glb files that are not in the benchmark and wear trousers,
and the corpus is what `training.corpus` writes.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from ..tracking_core.arrays import Floats
from ..tracking_core.body.anatomy import BONES, DOF, PARENTS
from ..tracking_core.body.flesh import BALLS
from ..tracking_core.body.metaballs import ROWS, SIGNS, SoftBody
from ..tracking_core.body.model import Posed
from ..tracking_core.body.skeleton import Skeleton
from .training.figures import Figure, from_avatar

_POSES, _POINTS = 3, 500  # for each avatar, and for each pose
_SIGMA = 0.01  # of a point about the skin, in body heights


def skin_points(figure: Figure, posed: Posed, pose: int, skeleton: Skeleton, rng: np.random.Generator) -> Floats:
    """Points (3, P) spread evenly over the figure, stretched onto the skeleton and posed."""
    corners = figure.points[figure.faces]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    chosen = figure.faces[rng.choice(len(areas), _POINTS, p=areas / areas.sum()), 0]
    heads = figure.heads
    local = figure.points[chosen, None] - heads
    for child, bone in enumerate(PARENTS[1:], 1):
        if BONES[child].head == BONES[bone].tail:
            along = heads[child] - heads[bone]
            local[:, bone] += np.outer(local[:, bone] @ along / (along @ along), skeleton.offsets[child] - along)
    world = np.einsum("jab,pjb->pja", posed.rotations[pose], local) + posed.positions[pose]
    return np.einsum("pj,pja->ap", figure.weights[chosen], world)


def fit(posed: Posed, points: Floats) -> tuple[Floats, Floats]:
    """The table's centres and radii, by Gauss-Newton under a Cauchy loss, held loosely to their present values."""
    start = np.array([[ball.centre, np.log(ball.radii)] for ball in BALLS])
    hold = np.tile([[1 / 0.002], [1 / 0.03]], (len(BALLS), 1, 3)).ravel() ** 2
    table = start.copy()
    for _ in range(25):
        centres, radii = table[ROWS, 0] * SIGNS, np.exp(table[ROWS, 1])
        body = SoftBody(posed, centres, radii)
        hessian, gradient, misses = np.diag(hold), hold * (table - start).ravel(), []
        for pose in range(len(points)):
            field = body.field(points[pose : pose + 1], slice(pose, pose + 1))
            weights = 1 / np.hypot(_SIGMA, field.distances[0])
            pulls = -4 * field.shares[0, :, None] * field.units[0] * field.metres * weights
            rows = np.zeros((*table.shape, _POINTS), np.float32)
            for ball, pull, units in zip(field.balls, pulls, field.units[0], strict=True):
                rows[ROWS[ball]] += pull * (SIGNS / radii)[ball, :, None], pull * units
            rows = rows.reshape(table.size, -1)
            hessian += rows @ rows.T
            gradient += rows @ (weights * field.distances[0])
            misses.append(np.abs(field.distances).mean())
        table -= np.linalg.solve(hessian + 3 * np.diag(hold), gradient).reshape(table.shape)
        table[start[:, 0, 0] == 0, 0, 0] *= ["Left" in ball.bone for ball in BALLS if not ball.centre[0]]
    print(f"# {1720 * np.mean(misses):.1f} mm from the avatars on average, at a height of 1.72 m")
    return table[:, 0], np.exp(table[:, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bench_tools", "avatars", "corpus"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    sys.path.append(str(arguments.bench_tools))
    from actor import Avatar

    rng, skeleton = np.random.default_rng(0), Skeleton(1.0)
    figures = [from_avatar(Avatar(path)).lightened() for path in sorted(arguments.avatars.glob("*.glb"))]
    states = rng.choice(np.concatenate(list(np.load(arguments.corpus).values())), _POSES * len(figures))
    states[:, :6] = 0
    states[::_POSES] = np.zeros(DOF)
    posed = skeleton.pose(states)
    points = np.array([skin_points(figures[k // _POSES], posed, k, skeleton, rng) for k in range(len(states))])
    for ball, *numbers in zip(BALLS, *fit(posed, points), strict=True):
        centre, radii = (", ".join(f"{value:.3f}" for value in values) for values in numbers)
        print(f'    Ball("{ball.bone}", "{ball.part}", ({centre}), ({radii})),')


if __name__ == "__main__":
    main()
