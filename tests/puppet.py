"""A painted figure in a room, filmed in colour and depth by splatting its mesh, for tests that need the truth."""

from functools import cache

import numpy as np
from studio import HEIGHT, camera_at, states_at

from limber.tracking_core.body.anatomy import both_sides, marker_indices
from limber.tracking_core.body.flesh import PARTS
from limber.tracking_core.body.metaballs import Physique
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.body.surface import rest_surface
from limber.tracking_core.cameras.camera import Camera

SKELETON = Skeleton(HEIGHT)
LIMB_JOINTS = marker_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
_QUARTERS = np.array([[9, 3, 1, 3], [3, 9, 3, 1], [1, 3, 9, 3], [3, 1, 3, 9]]) / 16


def small_camera(bearing=15, distance=3.2, focal=260.0):
    aimed = camera_at(bearing, distance, height=1.2)
    return Camera((256, 192), np.full(2, focal), np.array([127.5, 95.5]), np.zeros(5), aimed.rotations, aimed.positions)


def performance(frames, seed=0):
    """States whose lowest heel is on the floor."""
    states = states_at(np.arange(frames) / 30, seed)
    states[:, :2] *= 0.5
    states[:, 2] -= SKELETON.pose(states).markers[:, marker_indices(*both_sides("Heel", "Toe")), 2].min()
    return states


def joint_error(states, truth, skeleton=SKELETON, joints=LIMB_JOINTS):
    """Mean metres."""
    return np.linalg.norm(skeleton.pose(states).markers - SKELETON.pose(truth).markers, axis=-1)[:, joints].mean()


@cache
def _mesh(stoutness):
    widths = np.array([0 if part in ("head", "hand", "foot") else stoutness for part in PARTS])
    surface = rest_surface(SKELETON, Physique(widths))
    rest = (_QUARTERS @ surface.vertices[surface.faces]).reshape(-1, 3)
    waves = np.random.default_rng(1).normal(0, 14, (3, 3, 3))
    paint = 120 + 36 * np.sin(rest @ waves + np.arange(3)).sum(0) + np.array([25, -25, -10])
    return surface, np.clip(paint, 0, 255), np.repeat(surface.weights[surface.faces].sum(1).argmax(1) + 1, 4)


def render(state, camera, frame=0, stoutness=0.0):
    """Colours (H, W, 3), depths and parts (H, W) of the figure alone; zero elsewhere."""
    surface, paint, parts = _mesh(stoutness)
    points = (_QUARTERS @ surface.skinned(SKELETON, state)[surface.faces]).reshape(1, -1, 3)
    local = camera.to_local(points, np.array([frame]))[0]
    pixels = np.rint(camera.to_pixels(local)).astype(int)
    kept = np.flatnonzero(((pixels >= 0) & (pixels < camera.size)).all(1))
    kept = kept[np.argsort(-local[kept, 2])]
    picture = np.zeros((*camera.size[::-1], 5), np.float32)
    picture[pixels[kept, 1], pixels[kept, 0]] = np.column_stack([paint, local[:, 2], parts])[kept]
    return picture[..., :3].astype(np.uint8), picture[..., 3], picture[..., 4].astype(np.uint8)


def room_depths(camera, wall=1.5):
    """The floor, and a wall at Y = `wall`."""
    pixels = np.stack(np.meshgrid(*map(np.arange, camera.size)), -1)
    rays, eye = camera.rays(pixels) @ camera.rotations[0], camera.positions[0]
    return np.minimum(eye[2] / np.maximum(-rays[..., 2], 1e-6), (wall - eye[1]) / rays[..., 1]).astype(np.float32)


def depth_pictures(states, camera, stoutness=0.0):
    room = room_depths(camera)
    return [
        np.where(own > 0, np.minimum(own, room), room) for own in (render(s, camera, 0, stoutness)[1] for s in states)
    ]


def filmed(states, camera, exposures):
    """RGB pictures before a striped wall, and the figure's masks."""
    rows, columns = np.mgrid[: camera.size[1], : camera.size[0]]
    wall = np.array([60, 150, 170]) + 15 * np.sin(rows / 5 + columns / 9)[..., None]
    colours, _, parts = map(np.array, zip(*(render(state, camera) for state in states), strict=True))
    pictures = np.where(parts[..., None] > 0, colours, wall) * np.reshape(exposures, (-1, 1, 1, 1))
    return list(pictures.astype(np.uint8)), parts > 0
