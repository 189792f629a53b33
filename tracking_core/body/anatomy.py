"""The human skeleton as tables: bones, degrees of freedom with their limits, and markers.

Lengths are fractions of the person's height. The rest pose is a T with the palms down, standing on Z = 0 and facing
-Y, the left hand at +X. Every bone's frame is aligned with the world at rest.
"""

import numpy as np

from .articulation import JOINTS, Anatomy, Angle, Bone, Marker, Point

SIDES = ("Left", "Right")


def _point(side: str, point: Point) -> Point:
    return point if side == "Left" else (-point[0], point[1], point[2])


def _axis(side: str, axis: Point) -> Point:
    return axis if side == "Left" else (axis[0], -axis[1], -axis[2])


LENGTHS = ("trunk", "neck", "shoulders", "upper_arm", "forearm", "pelvis", "thigh", "shin", "foot")
STATURE = np.array([0.31, 0.05, 0, 0, 0, 0, 0.24, 0.24, 0])  # each length's share of the height

_TRUNK = (
    Bone("Hips", None, (0, 0, 0.530), (0, 0.030, 0.585), None),
    Bone("Spine", "Hips", (0, 0.030, 0.585), (0, 0.035, 0.640), "trunk"),
    Bone("Spine1", "Spine", (0, 0.035, 0.640), (0, 0.040, 0.700), "trunk"),
    Bone("Spine2", "Spine1", (0, 0.040, 0.700), (0, 0.016, 0.842), "trunk"),
    Bone("Neck", "Spine2", (0, 0.016, 0.842), (0, 0, 0.895), "trunk"),
    Bone("Head", "Neck", (0, 0, 0.895), (0, 0, 1), "neck"),
)
_LIMBS = (
    Bone("Shoulder", "Spine2", (0.019, 0.027, 0.818), (0.098, 0.027, 0.812), "trunk"),
    Bone("Arm", "Shoulder", (0.098, 0.027, 0.812), (0.251, 0.027, 0.812), "shoulders"),
    Bone("ForeArm", "Arm", (0.251, 0.027, 0.812), (0.391, 0.027, 0.812), "upper_arm"),
    Bone("Hand", "ForeArm", (0.391, 0.027, 0.812), (0.445, 0.027, 0.812), "forearm"),
    Bone("UpLeg", "Hips", (0.048, 0, 0.530), (0.048, 0, 0.292), "pelvis"),
    Bone("Leg", "UpLeg", (0.048, 0, 0.292), (0.048, 0, 0.050), "thigh"),
    Bone("Foot", "Leg", (0.048, 0, 0.050), (0.048, -0.078, 0.018), "shin"),
    Bone("ToeBase", "Foot", (0.048, -0.078, 0.018), (0.048, -0.116, 0.018), "foot"),
)
BONES = _TRUNK + tuple(
    Bone(
        side + bone.name,
        bone.parent if bone.parent in ("Hips", "Spine2") else f"{side}{bone.parent}",
        _point(side, bone.head),
        _point(side, bone.tail),
        bone.length,
    )
    for side in SIDES
    for bone in _LIMBS
)

_TRUNK_ANGLES = (
    Angle("LumbarBend", {"Spine": (0.65, 0, 0), "Spine1": (0.35, 0, 0)}, -40, 80, 6, 16),
    Angle("ChestBend", {"Spine1": (0.35, 0, 0), "Spine2": (0.65, 0, 0)}, -40, 45, -3, 10),
    Angle("SpineLean", {"Spine": (0, 0.35, 0), "Spine1": (0, 0.35, 0), "Spine2": (0, 0.3, 0)}, -50, 50, 0, 12),
    Angle("SpineTwist", {"Spine": (0, 0, 0.25), "Spine1": (0, 0, 0.35), "Spine2": (0, 0, 0.4)}, -60, 60, 0, 15),
    Angle("NeckBend", {"Neck": (1, 0, 0)}, -40, 50, 0, 15),
    Angle("HeadNod", {"Head": (1, 0, 0)}, -45, 35, 0, 15),
    Angle("HeadLean", {"Neck": (0, 0.6, 0), "Head": (0, 0.4, 0)}, -45, 45, 0, 15),
    Angle("HeadTurn", {"Neck": (0, 0, 0.4), "Head": (0, 0, 0.6)}, -80, 80, 0, 25),
)
_LIMB_ANGLES = (
    Angle("ShoulderShrug", {"Shoulder": (0, -1, 0)}, -20, 45, -4, 10),
    Angle("ShoulderForward", {"Shoulder": (0, 0, -1)}, -30, 35, 2, 10),
    Angle("ArmRaise", {"Arm": (0, -1, 0)}, -110, 100, -55, 50),
    Angle("ArmForward", {"Arm": (0, 0, -1)}, -70, 135, 20, 45),
    Angle("ArmTwist", {"Arm": (-1, 0, 0)}, -110, 125, -10, 40),
    Angle("ElbowBend", {"ForeArm": (0, 0, -1)}, 0, 155, 45, 55),
    Angle("ForeArmTwist", {"Hand": (1, 0, 0)}, -95, 95, 10, 35),
    Angle("WristBend", {"Hand": (0, 1, 0)}, -75, 75, 0, 20),
    Angle("WristSide", {"Hand": (0, 0, 1)}, -30, 40, 0, 12),
    Angle("HipBend", {"UpLeg": (-1, 0, 0)}, -60, 145, 20, 45),
    Angle("HipSpread", {"UpLeg": (0, -1, 0)}, -35, 90, 4, 22),
    Angle("HipTwist", {"UpLeg": (0, 0, 1)}, -50, 70, 5, 20),
    Angle("KneeBend", {"Leg": (1, 0, 0)}, -2, 160, 25, 50),
    Angle("AnklePoint", {"Foot": (1, 0, 0)}, -50, 65, -5, 22),
    Angle("AnkleRoll", {"Foot": (0, 1, 0)}, -30, 35, 0, 10),
    Angle("AnkleTurn", {"Foot": (0, 0, 1)}, -40, 40, 3, 12),
    Angle("ToeBend", {"ToeBase": (-1, 0, 0)}, -15, 75, 3, 12),
)
ANGLES = _TRUNK_ANGLES + tuple(
    angle._replace(name=side + angle.name, turns={side + bone: _axis(side, axis) for bone, axis in angle.turns.items()})
    for side in SIDES
    for angle in _LIMB_ANGLES
)

# Joint centres, and points beside them that show how a bone is twisted.
_TRUNK_MARKERS = (
    Marker("Back", "Spine"),
    Marker("Chest", "Spine2", (0, -0.1, 0.04)),
    Marker("Neck", "Neck"),
    Marker("Head", "Head"),
    Marker("Crown", "Head", (0, 0, 0.105)),
    Marker("Nose", "Head", (0, -0.058, 0.012)),
)
_LIMB_MARKERS = (
    Marker("Shoulder", "Arm"),
    Marker("Elbow", "ForeArm"),
    Marker("ElbowBack", "ForeArm", (0, 0.05, 0)),
    Marker("Wrist", "Hand"),
    Marker("Index", "Hand", (0.06, -0.03, 0)),
    Marker("Pinky", "Hand", (0.06, 0.03, 0)),
    Marker("Hip", "UpLeg"),
    Marker("Knee", "Leg"),
    Marker("KneeFront", "Leg", (0, -0.05, 0)),
    Marker("Ankle", "Foot"),
    Marker("Heel", "Foot", (0, 0.022, -0.05)),
    Marker("Ball", "ToeBase"),
    Marker("Toe", "ToeBase", (0, -0.036, -0.012)),
)
MARKERS = _TRUNK_MARKERS + tuple(
    Marker(side + marker.name, side + marker.bone, _point(side, marker.offset))
    for side in SIDES
    for marker in _LIMB_MARKERS
)
HUMAN = Anatomy("human", BONES, ANGLES, MARKERS, LENGTHS, stands_on="LeftFoot", twisted=("LeftHand", "RightHand"))
# Short names, for code that serves only this body.
BONE_NAMES, PARENTS, ANCESTRY = HUMAN.bone_names, HUMAN.parents, HUMAN.ancestry
ANGLE_NAMES, LIMITS, DOF = HUMAN.angle_names, HUMAN.limits, HUMAN.dof
MARKER_NAMES = tuple(marker.name for marker in MARKERS)

LIMBS = ("Trunk", "LeftArm", "RightArm", "LeftLeg", "RightLeg")
# What a body may rest on, and how high each one's marker then is.
_CONTACTS = {"LeftHeel": 0, "LeftBall": 0.018, "RightHeel": 0, "RightBall": 0.018, "Head": 0.045}
_RADII = {"Wrist": 0.018, "Knee": 0.028, "Elbow": 0.022, "Hip": 0.048, "Shoulder": 0.04}
_CONTACTS |= {side + name: radius for name, radius in _RADII.items() for side in SIDES}
CONTACTS, CONTACT_HEIGHTS = tuple(_CONTACTS), np.array(list(_CONTACTS.values()))
IS_FOOT = np.array([name.endswith(("Heel", "Ball")) for name in CONTACTS])


def both_sides(*names: str) -> list[str]:
    """The left names, then the right ones."""
    return [side + name for side in SIDES for name in names]


def other_side(name: str) -> str:
    """The name of the mirror image of a bone, angle or marker."""
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")


def marker_indices(*names: str) -> list[int]:
    return [MARKER_NAMES.index(name) for name in names]


_ENDS = {"Trunk": ("Chest", "Head")} | {side + "Arm": (side + "Elbow", side + "Wrist") for side in SIDES}
_ENDS |= {side + "Leg": (side + "Knee", side + "Ankle") for side in SIDES}
LIMB_ENDS = np.array([marker_indices(*_ENDS[limb]) for limb in LIMBS])  # the markers at each one's middle and end
MIRRORED_MARKERS = np.array(marker_indices(*map(other_side, MARKER_NAMES)))
MIRRORED_CONTACTS = np.array([CONTACTS.index(other_side(name)) for name in CONTACTS])


def angle_indices(*names: str) -> list[int]:
    """The places of these joint angles in a state."""
    return [JOINTS.start + ANGLE_NAMES.index(name) for name in names]
