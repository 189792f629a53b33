"""Recognising a humanoid by the names of its bones."""

import re

from ....tracking_core.body.anatomy import SIDES
from .roles import ARM, LEG, REQUIRED, BoneMap

_PARTS = ("Hips", "Neck", "Head", "Shoulder", *ARM, *LEG, "ToeBase")
# How each scheme's names end, in the order of _PARTS, in lower case and without punctuation. The side goes at {}.
_SCHEMES = {
    "HumanIK, Mixamo": "hips neck head {}shoulder {}arm {}forearm {}hand {}upleg {}leg {}foot {}toebase",
    "Unreal": "pelvis neck01 head clavicle{} upperarm{} lowerarm{} hand{} thigh{} calf{} foot{} ball{}",
    "Biped": "pelvis neck head {}clavicle {}upperarm {}forearm {}hand {}thigh {}calf {}foot {}toe0",
    "VRM": "hips neck head {}shoulder {}upperarm {}lowerarm {}hand {}upperleg {}lowerleg {}foot {}toe(s|base)",
    "VRM, side last": "hips neck head shoulder{} upperarm{} lowerarm{} hand{} upperleg{} lowerleg{} foot{} toes?{}",
    "VRM, by joint": "hips neck head {}shoulder {}arm {}elbow {}wrist {}leg {}knee {}ankle {}toe",
    "Rigify metarig": "spine spine004 spine006 shoulder{} upperarm{} forearm{} hand{} thigh{} shin{} foot{} toe{}",
}
_SIDE_WORDS = {"Left": "(left|l)", "Right": "(right|r)"}


def recognise_names(names: list[str]) -> BoneMap:
    """The bones of the first scheme that names every required part, without the spine; empty if none does."""
    # Shortest first, so that "hand_l" wins over "ik_hand_l", and "Head" over "Forehead".
    plain = {name: re.sub(r"[\W_]", "", name.lower()) for name in sorted(names, key=len)}
    for endings in _SCHEMES.values():
        bones = {}
        for part, ending in zip(_PARTS, endings.split(), strict=True):
            for side in SIDES if "{}" in ending else ("",):
                pattern = re.compile(ending.format(_SIDE_WORDS.get(side)) + "$")
                if found := next((name for name, text in plain.items() if pattern.search(text)), None):
                    bones[side + part] = found
        if bones.keys() >= set(REQUIRED):
            return bones
    return {}


def is_twist_bone(name: str) -> bool:
    return bool(re.search("twist|roll", name, re.IGNORECASE))
