"""Where in the scene a retargeted motion plays, and what its root bone does."""

import numpy as np

from ....tracking_core.clips.feet import Footfall
from ....tracking_core.clips.pose import LEFT, LEVEL, UP, BoneMotion, Pose, about_up, length_of, moved, pelvis_of
from ....tracking_core.clips.travel import root_of, to_origin, without_travel
from ..placement import transformed
from ..rig import Rig
from .humanoid import Humanoid
from .options import Options

_BESIDE = 1.5  # leg lengths
_SAME_WORLD = 4  # Two rigs whose sizes differ by more than this factor count in different units.


def placed(
    pose: Pose, performed: Pose, performer: Humanoid, rig: Rig, character: Humanoid, fps: float, options: Options
) -> Pose:
    """`pose` comes scaled about the world's origin, from `performed`."""
    scale, in_place = character.leg / performer.leg, options.root_motion == "IN_PLACE"
    home, heading = home_of(rig, character)
    if options.place == "SCALED":
        return moved(without_travel(pose, fps), home * LEVEL) if in_place else pose
    floor = Footfall.of(performed, performer, fps).floor
    if options.place == "ORIGIN" or in_place:
        pose = moved(pose, *to_origin(pose, fps))
        return moved(without_travel(pose, fps) if in_place else pose, home - floor * character.leg * UP, heading)
    start = pelvis_of(performed)[0] * LEVEL + floor * performer.leg * UP
    start = start if 1 / _SAME_WORLD < scale < _SAME_WORLD else start * scale
    start += _BESIDE * character.leg * LEFT * (options.place == "BESIDE")
    return moved(
        pose,
        transformed(np.linalg.inv(rig.distortion), start) - pelvis_of(pose)[0] * LEVEL - floor * character.leg * UP,
    )


def home_of(rig: Rig, character: Humanoid) -> tuple[np.ndarray, float]:
    """The point on the floor where the rig rests, and its angle about the vertical from facing −Y."""
    hips, feet = (
        np.mean([rig.head(character.bones[side + part]) for side in ("Left", "Right")], axis=0)
        for part in ("UpLeg", "Foot")
    )
    origin, upright = rig.base[:3, 3], character.to_standard["Hips"]
    over_origin = np.linalg.norm((hips - origin) * LEVEL) < 0.3 * character.leg
    floor = feet[2] - character.ankle_height if upright[2, 2] > 0.9 else origin[2]
    heading = np.arctan2(upright[0, 1] - upright[1, 0], upright[0, 0] + upright[1, 1])
    return (origin if over_origin else hips) * LEVEL + floor * UP, float(heading)


def root_motion_of(pose: Pose, rig: Rig, character: Humanoid, fps: float, options: Options) -> BoneMotion | None:
    """None for a rig with no root bone."""
    if not (root := character.bones.get("Root")):
        return None
    if options.root_motion != "ROOT":
        return rig.at_rest(root, length_of(pose))
    path, heading = root_of(pose, fps), home_of(rig, character)[1]
    return BoneMotion(path.turn @ about_up(-heading), path.head + rig.head(root) * UP)
