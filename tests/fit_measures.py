"""How well a motion fits a character, measured on its mesh as Blender deforms it."""

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from limber.addon.scene.retarget.recognise import humanoid_of
from limber.addon.scene.retarget.skin import roles_of_bones, shown_meshes
from limber.addon.scene.rig import Rig

_RAYS = np.vstack([np.eye(3), -np.eye(3)]) + 0.013
_BODY = ("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head", "UpLeg", "Leg")


class Skin:
    """The vertices of a character, each with the part that moves it most."""

    def __init__(self, armature):
        rig = Rig(armature)
        roles, self.meshes = roles_of_bones(rig, humanoid_of(rig, {})), shown_meshes(rig)
        parts, triangles = [], []
        for item in self._evaluated():
            triangles += [np.add(triangle.vertices, len(parts)) for triangle in item.data.loop_triangles]
            named = {group.index: roles[group.name] for group in item.vertex_groups if group.name in roles}
            for vertex in item.data.vertices:
                members = [(member.weight, named[member.group]) for member in vertex.groups if member.group in named]
                parts.append(max(members, default=(0, ""))[1])
        self.parts, triangles = np.array(parts), np.array(triangles)
        in_body = np.isin([part.removeprefix("Left").removeprefix("Right") for part in parts], _BODY)
        self.body = triangles[in_body[triangles].any(axis=1)].tolist()

    def _evaluated(self):
        return [mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()) for mesh in self.meshes]

    def at(self, frame):
        """(V, 3), in the world."""
        bpy.context.scene.frame_set(int(frame))
        pieces = []
        for item in self._evaluated():
            points, matrix = np.empty((len(item.data.vertices), 3), "f4"), np.array(item.matrix_world)
            item.data.vertices.foreach_get("co", points.ravel())
            pieces.append(points @ matrix[:3, :3].T + matrix[:3, 3])
        return np.vstack(pieces)

    def soles(self, points):
        """The height of each foot's lowest point."""
        return [points[np.isin(self.parts, [side + "Foot", side + "ToeBase"]), 2].min() for side in ("Left", "Right")]

    def hands(self, points):
        """For each hand: whether any of some 60 of its vertices is inside the body, and how near the nearest is."""
        tree, found = BVHTree.FromPolygons(points.tolist(), self.body), []
        for side in ("Left", "Right"):
            hand = points[self.parts == side + "Hand"]
            hand = hand[:: len(hand) // 60 + 1]
            found.append((any(_is_inside(tree, point) for point in hand), min(tree.find_nearest(p)[3] for p in hand)))
        return np.array(found).T


def _is_inside(tree, point):
    """Most rays from it first meet the back of a face. A body is open at the shoulders, and clothes have holes."""
    normals = (tree.ray_cast(point, ray)[1] for ray in _RAYS)
    return sum(normal is not None and ray @ normal > 0 for ray, normal in zip(_RAYS, normals, strict=True)) >= 4


def knee_pop(joints):
    """The hardest acceleration of a knee's bend, in degrees a frame², from hip, knee and ankle paths (T, 2, 3, 3)."""
    thighs, shins = np.diff(joints, axis=2).transpose(2, 0, 1, 3)
    bends = np.arctan2(np.linalg.norm(np.cross(thighs, shins), axis=-1), np.sum(thighs * shins, axis=-1))
    return np.degrees(np.abs(np.diff(bends, 2, axis=0)).max())
