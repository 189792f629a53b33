"""A character in sampled poses and from sampled views: colour, part and depth."""

from collections.abc import Generator

import bpy
import numpy as np

from ....tracking_core.body.anatomy import BONE_NAMES
from ....tracking_core.body.articulation import POSITION
from ....tracking_core.body.skeleton import DEFAULT_HEIGHT, Skeleton
from ....tracking_core.templates.bank import TemplateBank, sampled_views
from ..armature import bone_motions
from ..retarget.recognise import humanoid_of
from ..retarget.roles import BoneMap
from ..rig import Rig
from .character import Character, copy_character
from .rasteriser import Rasteriser

_HUMAN_HEIGHTS = (0.5, 2.6)  # A character of another size is rendered as if it had the default height.


def render_bank(
    armature: bpy.types.Object, poses: np.ndarray, bones: BoneMap | None = None
) -> Generator[float, None, TemplateBank]:
    """Render the armature's meshes in `poses` (K, dof), yielding the share that is done after each picture.

    The scene is read before the first yield and never after, so the caller may pause or stop at any of them.
    """
    rig = Rig(armature)
    humanoid = humanoid_of(rig, bones)
    character = copy_character(rig, humanoid)
    height = float(np.ptp(character.vertices @ humanoid.to_standard["Hips"][2]))
    skeleton = Skeleton(height if _HUMAN_HEIGHTS[0] <= height <= _HUMAN_HEIGHTS[1] else DEFAULT_HEIGHT)
    states, camera = sampled_views(poses, skeleton)
    scale = skeleton.height / height

    turns = {role: motion.turn for role, motion in bone_motions(skeleton, states).items()}
    motions = humanoid.motions_for(humanoid.place(turns, states[:, POSITION] / scale))
    joints = np.full((len(states), len(BONE_NAMES), 3), np.nan)
    skinning = np.zeros((len(states), len(BONE_NAMES), 3, 4), "f4")
    for index, role in enumerate(BONE_NAMES):
        if bone := humanoid.bones.get(role):
            joints[:, index] = scale * motions[bone].head
            skinning[:, index] = scale * np.dstack([motions[bone].turn, motions[bone].carry(-rig.head(bone))])

    rasteriser = Rasteriser(character.triangles, camera)
    shape = (len(states), *camera.size[::-1])
    colours, parts, depths = np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint8), np.zeros(shape, np.float16)
    points = np.pad(character.vertices, ((0, 0), (0, 1)), constant_values=1).astype("f4")
    for index in range(len(states)):
        yield index / len(states)
        blended = (character.weights @ skinning[index].reshape(-1, 12)).reshape(-1, 3, 4)
        posed = np.einsum("vab,vb->va", blended, points)
        depth, triangles, shares = rasteriser.draw(camera.to_local(posed[None], np.array([index]))[0])
        weights = np.einsum("nc,ncj->nj", shares, character.weights[character.triangles[triangles]])
        depths[index], parts[index, depth > 0] = depth, 1 + weights.argmax(axis=1)
        colours[index, depth > 0] = np.rint(255 * _colours(character, triangles, shares).clip(0, 1))
    return TemplateBank(states, camera, joints, colours, parts, depths, character.coloured)


def _colours(character: Character, triangles: np.ndarray, shares: np.ndarray) -> np.ndarray:
    uvs, colours = (np.einsum("nc,nck->nk", shares, values[triangles]) for values in (character.uvs, character.tints))
    painted_with = character.painted_with[triangles]
    for index in np.unique(painted_with):
        colours[painted_with == index] *= character.paints[index].at(uvs[painted_with == index])
    return colours
