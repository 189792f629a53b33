import pytest

from limber.tracking_core.body.arkit import ARKIT_NAMES
from limber.tracking_core.clips.expressions import arkit_mix, mixes_for


@pytest.mark.parametrize(
    "name",
    [
        "eyeBlinkLeft",
        "EyeBlink_L",
        "Eye_Blink_L",
        "eyeBlink.L",
        "blendShape1.eyeBlinkLeft",
        "A14_Eye_Blink_Left",
        "L eye blink",
    ],
)
def test_arkit_names_in_any_spelling(name):
    assert arkit_mix(name) == {"eyeBlinkLeft": 1}


def test_each_name_is_its_own_and_others_are_left_alone():
    assert mixes_for([*ARKIT_NAMES, "Blink", "A", "mouthSmile", "Belly", "Fix_A"]) == {n: {n: 1} for n in ARKIT_NAMES}
    assert mixes_for(["mouthSmile"]) == {"mouthSmile": {"mouthSmileLeft": 0.5, "mouthSmileRight": 0.5}}


def test_vrm_gets_its_vowels_and_blinks_only_once():
    vowels = [f"Fcl_MTH_{vowel}" for vowel in "AIUEO"]
    mixes = mixes_for([*vowels, "Fcl_EYE_Close", "Fcl_EYE_Close_L", "Fcl_EYE_Close_R", "Fcl_HA_Hide"])
    assert list(mixes) == [*vowels, "Fcl_EYE_Close_L", "Fcl_EYE_Close_R"]
    assert list(mixes_for(["aa", "blink", "まばたき"])) == ["aa", "blink"]


def test_the_users_rows_go_first():
    rows = [
        ("Grin", "mouthSmileLeft", 0.5),
        ("Grin", "mouthSmileRight", 0.5),
        ("jawOpen", "jawOpen", 2),
        ("x", "jawOpen", 1),
    ]
    assert mixes_for(["Grin", "jawOpen", "Fun"], rows) == {
        "Grin": {"mouthSmileLeft": 0.5, "mouthSmileRight": 0.5},
        "jawOpen": {"jawOpen": 2},
    }
