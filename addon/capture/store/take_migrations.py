"""From each released version of the take file to the next. What is here never changes."""

from collections.abc import Callable
from typing import Any

Table = dict[str, Any]

# Version 1 had no names. These are its channels, in its order.
_NAMES_1 = {
    "states": (
        "X Y Z RotationX RotationY RotationZ LumbarBend ChestBend SpineLean SpineTwist NeckBend HeadNod HeadLean "
        "HeadTurn LeftShoulderShrug LeftShoulderForward LeftArmRaise LeftArmForward LeftArmTwist LeftElbowBend "
        "LeftForeArmTwist LeftWristBend LeftWristSide LeftHipBend LeftHipSpread LeftHipTwist LeftKneeBend "
        "LeftAnklePoint LeftAnkleRoll LeftAnkleTurn LeftToeBend RightShoulderShrug RightShoulderForward "
        "RightArmRaise RightArmForward RightArmTwist RightElbowBend RightForeArmTwist RightWristBend RightWristSide "
        "RightHipBend RightHipSpread RightHipTwist RightKneeBend RightAnklePoint RightAnkleRoll RightAnkleTurn "
        "RightToeBend"
    ),
    "planted": "LeftHeel LeftBall RightHeel RightBall LeftWrist RightWrist",
    "confidence": "Trunk LeftArm RightArm LeftLeg RightLeg",
    "lengths": "trunk neck shoulders upper_arm forearm pelvis thigh shin foot",
    "widths": "hips waist chest neck head shoulder upper_arm forearm hand thigh shin ankle foot",
    "part_lengths": "hips head hand",
    "keypoints": (
        "Nose LeftEye LeftEar LeftShoulder LeftElbow LeftWrist LeftPinky LeftIndex LeftThumb LeftHip LeftKnee "
        "LeftAnkle LeftHeel LeftToe RightEye RightEar RightShoulder RightElbow RightWrist RightPinky RightIndex "
        "RightThumb RightHip RightKnee RightAnkle RightHeel RightToe"
    ),
    "figure": (
        "X Y SpineAngle HeadAngle LeftShoulderAngle LeftArmAngle LeftForeArmAngle LeftHipAngle LeftUpLegAngle "
        "LeftLegAngle LeftFootAngle RightShoulderAngle RightArmAngle RightForeArmAngle RightHipAngle "
        "RightUpLegAngle RightLegAngle RightFootAngle SpineLength HeadLength LeftShoulderLength LeftArmLength "
        "LeftForeArmLength LeftHipLength LeftUpLegLength LeftLegLength LeftFootLength RightShoulderLength "
        "RightArmLength RightForeArmLength RightHipLength RightUpLegLength RightLegLength RightFootLength"
    ),
}


def _from_version_1(record: Table) -> Table:
    def named(kind: str, values: Any) -> Table:
        return {"names": _NAMES_1[kind].split(), "values": values}

    def track(old: Table, kind: str) -> Table:
        hypotheses = old["hypotheses"] | {"states": named(kind, old["hypotheses"]["states"])}
        return old | {"states": named(kind, old["states"]), "hypotheses": hypotheses}

    def person(old: Table) -> Table:
        original = old["original"]
        return track(old, "states") | {
            "body": "human",
            "height": old["skeleton"]["height"],
            "lengths": named("lengths", old["skeleton"]["shape"]),
            "widths": named("widths", old["physique"]["widths"]),
            "part_lengths": named("part_lengths", old["physique"]["lengths"]),
            "planted": named("planted", old["planted"]),
            "confidence": named("confidence", old["confidence"]),
            "keypoints": [seen and seen | {"names": _NAMES_1["keypoints"].split()} for seen in old["keypoints"]],
            "original": original and original | {kind: named(kind, original[kind]) for kind in ("states", "planted")},
        }

    content = record["content"]
    return {
        "times": content["take"]["times"],
        "views": content["take"]["views"],
        "people": [person(old) for old in content["take"]["performances"]],
        "figures": [track(old, "figure") | old["figure"] for old in content["figures"]],
        "footage": content["footage"],
        "settings": content["job"],
        "folder": record["folder"],
    }


MIGRATIONS: dict[int, Callable[[Table], Table]] = {1: _from_version_1}
