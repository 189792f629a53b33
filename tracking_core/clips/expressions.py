"""From ARKit's weights to the shape keys of any character, by their names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from ..body.arkit import ARKIT_NAMES
from .acting import Curves

Mix = dict[str, float]  # a shape key's value as a sum of ARKit's weights, which is then kept from 0 to 1


def _both(name: str, weight: float = 1.0) -> Mix:
    return {name + side: weight / 2 for side in ("Left", "Right")}


_ROUND = {"mouthPucker": -0.8, "mouthFunnel": -0.8}
_WIDE = _both("mouthStretch", 0.8) | _both("mouthLowerDown", 0.5) | _both("mouthUpperUp", 0.4)
# VRM's expressions and vowels, with the names that VRM 0 and 1, VRoid, VRChat and MMD give them. They are used only
# where a mesh lacks the first of ARKit's shapes that they are mixed from.
_EXPRESSIONS: dict[str, Mix] = {
    "a|aa|fclmtha|vrcvaa|visemeaa|moutha|あ": {"jawOpen": 1.2} | _ROUND,
    "i|ih|fclmthi|vrcvih|visemei|mouthi|い": {"jawOpen": -0.8} | _WIDE | _both("mouthSmile", 0.3),
    "u|ou|fclmthu|vrcvou|visemeu|mouthu|う": {"jawOpen": -0.4, "mouthPucker": 1.0},
    "e|ee|fclmthe|vrcve|visemee|mouthe|え": {"jawOpen": 0.15} | {name: 0.6 * w for name, w in _WIDE.items()} | _ROUND,
    "o|oh|fclmtho|vrcvoh|visemeo|moutho|お": {"jawOpen": 0.1, "mouthFunnel": 1.0},
    "blink(l|left)|fcleyeclosel|vrcblinkleft|ウィンク2": {"eyeBlinkLeft": 1.0},
    "blink(r|right)|fcleyecloser|vrcblinkright|ウィンク2右": {"eyeBlinkRight": 1.0},
    "blink|fcleyeclose|eyesclosed|まばたき": _both("eyeBlink"),
    "fun|relaxed|fclmthfun|smile|にやり": _both("mouthSmile"),
    "joy|happy|fclalljoy|笑い": _both("mouthSmile", 0.5) | _both("cheekSquint", 0.5),
    "angry|fclbrwangry|怒り": _both("browDown", 0.8),
    "sorrow|sad|fclbrwsorrow|困る": {"browInnerUp": 0.7} | _both("mouthFrown", 0.6) | _both("browOuterUp", -0.6),
    "surprised|fclbrwsurprised|上": _both("browOuterUp", 0.7),
    "fcleyesurprised|びっくり": _both("eyeWide"),
    "lookup": _both("eyeLookUp"),
    "lookdown": _both("eyeLookDown"),
    "lookleft": {"eyeLookOutLeft": 1.0},
    "lookright": {"eyeLookOutRight": 1.0},
}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def _spellings() -> dict[str, Mix]:
    """The ends of plain names: with the side as a word or a letter, last or first; or one key for both sides."""
    table = {name.lower(): {name: 1.0} for name in ARKIT_NAMES}
    for name in ARKIT_NAMES:
        if match := re.fullmatch("(.+)(Left|Right)", name):
            stem, side = match[1].lower(), match[2].lower()
            table |= {spelling: {name: 1.0} for spelling in (stem + side[0], side + stem, side[0] + stem)}
            table |= {} if stem in ("jaw", "mouth") else {stem: _both(match[1])}
        elif name in ("browInnerUp", "cheekPuff"):
            table |= {name.lower() + side: {name: 1.0} for side in ("l", "r", "left", "right")}
    return table


_SPELLINGS = _spellings()


def _endings(name: str) -> list[str]:
    """The plain name, and then without more and more of a prefix such as `blendShape1.` or `A25_`."""
    return [_plain(name[match.start() :]) for match in re.finditer(r"^|(?<=[\W_\d])", name)]


def arkit_mix(name: str) -> Mix:
    """For a shape key that has one of ARKit's names in any spelling; otherwise empty."""
    return next((_SPELLINGS[ending] for ending in _endings(name) if ending in _SPELLINGS), {})


def mixes_for(names: Sequence[str], chosen: Iterable[tuple[str, str, float]] = ()) -> dict[str, Mix]:
    """For the shape keys of one mesh. `chosen` are the user's own: a key's name, one of ARKit's, and a weight."""
    own: dict[str, Mix] = {}
    for name, shape, weight in chosen:
        own.setdefault(name, {})[shape] = weight
    mixes = {name: own[name] for name in names if name in own}
    found = {name: mix for name in names if name not in own and (mix := arkit_mix(name))}
    sided = {shape for mix in found.values() if len(mix) == 1 for shape in mix}
    mixes |= {name: mix for name, mix in found.items() if len(mix) == 1 or not sided & mix.keys()}
    covered = {shape for mix in mixes.values() for shape in mix}
    for pattern, mix in _EXPRESSIONS.items():
        # A lone letter after a prefix is a side or a variant, and no vowel.
        fitting = (
            n for n in names if any(re.fullmatch(pattern, e) and (len(e) > 1 or e == _plain(n)) for e in _endings(n))
        )
        if (name := next((n for n in fitting if n not in mixes), "")) and (first := next(iter(mix))) not in covered:
            mixes[name] = mix
            covered |= {first} - {"jawOpen"}  # The vowels share the jaw.
    return mixes


def mixed(mix: Mix, curves: Curves) -> np.ndarray:
    return np.clip(sum(weight * curves[shape] for shape, weight in mix.items()), 0, 1)
