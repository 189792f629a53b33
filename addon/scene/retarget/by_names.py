"""Recognising a humanoid by the names of its bones."""

import re
import unicodedata
from collections.abc import Iterator

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.clips.pose import ARM, LEG
from .roles import REQUIRED, BoneMap

_PARTS = ("Hips", "Neck", "Head", "Shoulder", *ARM, *LEG, "ToeBase")
# How each scheme's names end, in the order of _PARTS, in lower case and without punctuation. The side goes at {}.
_SCHEMES = {
    "Auto-Rig Pro": "crootmasterx cneckx cheadx cshoulder{} carmfk{} cforearmfk{} chandfk{} cthighfk{} clegfk{} "
    "cfootfk{} ctoesfk{}",
    "Auto-Rig Pro, exported": "rootx neckx headx shoulder{} armstretch{} forearmstretch{} hand{} thighstretch{} "
    "legstretch{} foot{} toes01{}",
    "HumanIK, Mixamo": "hips neck head {}shoulder {}arm {}forearm {}hand {}upleg {}leg {}foot {}toe(base|s)?",
    "Unreal, MetaHuman": "pelvis neck01 head clavicle{} upperarm{} lowerarm{} hand{} thigh{} calf{} foot{} ball{}",
    "Character Creator": "hip necktwist01 head {}clavicle {}upperarm {}forearm {}hand {}thigh {}calf {}foot {}toebase",
    "Biped": "pelvis neck1? head1? {}clavicle {}upperarm {}forearm {}hand {}thigh {}calf {}foot {}toe0",
    "Daz": "hip neck(lower|1)? head {}(collar|shoulder) {}(shldr|shldrbend|upperarm) {}forearm(bend)? {}hand "
    "{}thigh(bend)? {}shin {}foot {}toes?",
    "MakeHuman": "root neck01 head clavicle{} upperarm01{} lowerarm01{} wrist{} upperleg01{} lowerleg01{} foot{} "
    "toe11{}",
    "MMD": "下半身 首 頭 {}肩 {}腕 {}ひじ {}手首 {}足 {}ひざ {}足首 {}足先ex",
    "MMD, side last": "下半身 首 頭 肩{} 腕{} ひじ{} 手首{} 足{} ひざ{} 足首{} 足先ex{}",
    "VRM, Roblox": "(hips|lowertorso) neck head {}shoulder {}upperarm {}lowerarm {}hand {}upperleg {}lowerleg {}foot "
    "{}toe(s|base)",
    "VRM, side last": "hips neck head shoulder{} upperarm{} lowerarm{} hand{} upperleg{} lowerleg{} foot{} toes?{}",
    "VRM, by joint": "hips neck head {}shoulder {}arm {}elbow {}wrist {}leg {}knee {}ankle {}toe",
    "Rigify metarig": "spine spine004 spine006 shoulder{} upperarm{} forearm{} hand{} thigh{} shin{} foot{} toe{}",
}
_SIDE_WORDS = {"Left": "(left|l|左)", "Right": "(right|r|右)"}


def maps_by_names(names: list[str]) -> Iterator[BoneMap]:
    """The bones of each scheme that names every required part, without the spine."""
    # Shortest first, so that "hand_l" wins over "ik_hand_l", and "Head" over "Forehead".
    plain = {name: re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower()) for name in sorted(names, key=len)}
    for endings in _SCHEMES.values():
        bones = {}
        for part, ending in zip(_PARTS, endings.split(), strict=True):
            for side in SIDES if "{}" in ending else ("",):
                pattern = re.compile(ending.format(_SIDE_WORDS.get(side)) + "$")
                if found := next((name for name, text in plain.items() if pattern.search(text)), None):
                    bones[side + part] = found
        if bones.keys() >= set(REQUIRED):
            yield bones


def is_twist_bone(name: str) -> bool:
    return bool(re.search("twist|roll|捩", name, re.IGNORECASE))
