"""Finding the fingers of any hand: by their shape, and by their names where those tell which is which."""

import re

import numpy as np

from ....tracking_core.body.hand import FINGERS
from ....tracking_core.rotations import unit
from ..rig import Rig
from .by_names import is_twist_bone
from .rigify import is_rigify

Chains = dict[str, list[str]]  # by finger: one to three bones, from the palm outwards

_NAMES = ("thumb|親指|finger0", "index|人指|人差", "mid|中指", "ring|薬指", "pinky|little|小指")
_NO_FINGER = r"(?<![a-z])ik|weapon|prop|socket|attach|grip|holder|sleeve|cuff|bulge|half|side|wrist|ダミー|握"
_IN_PALM, _END = "carpal|palm|base", r"(end|nub|leaf|tip|先)(?![a-z])"
_BY_COUNT = {1: ("Middle",), 2: ("Index", "Ring"), 3: ("Index", "Middle", "Pinky"), 4: FINGERS[1:]}


def find_fingers(rig: Rig, hand: str, forwards: np.ndarray) -> Chains:
    """Those that hang from the bone `hand`, or from another at the same wrist. `forwards` (3,) is the thumb's side."""
    wrist, reach = rig.head(hand), np.linalg.norm(rig.tail(hand) - rig.head(hand))
    twins = (name for name in rig.rest if np.linalg.norm(rig.head(name) - wrist) < 0.05 * reach)
    chains = next(filter(None, (_chains_under(rig, name) for name in (hand, *twins))), [])
    named = {
        finger: max(found, key=len)
        for finger, pattern in zip(FINGERS, _NAMES, strict=True)
        if (found := [chain for chain in chains if re.search(pattern, chain[0], re.IGNORECASE)])
    }
    if len(named) > 1:  # One finger beside the thumb is a mitten.
        others = [chain for finger, chain in named.items() if finger != "Thumb"]
        return {"Thumb": named["Thumb"], "Middle": others[0]} if len(others) == 1 else named
    chains = [chain for chain in chains if 2 * len(chain) > max(map(len, chains))]
    if (
        len(chains) == 1
        and not named
        and not re.search("finger|指", chains[0][0], re.IGNORECASE)
        and len(chains[0]) < 2
    ):
        return {}  # more likely something to hold
    knuckles = np.array([rig.head(chain[0]) - wrist for chain in chains]).reshape(-1, 3)
    distances, thumb = np.linalg.norm(knuckles, axis=1), named.get("Thumb")
    if len(chains) > 1 and not thumb and distances.min() < 0.85 * np.median(np.delete(distances, distances.argmin())):
        thumb = chains[distances.argmin()]
    rest = [chain for chain in chains if chain is not thumb]
    if thumb and len(rest) > 1:
        along = unit(np.mean([rig.head(chain[0]) - wrist for chain in rest], 0))
        forwards = (aside := rig.head(thumb[-1]) - wrist) - along * (along @ aside)
    rest = sorted(rest, key=lambda chain: -rig.head(chain[0]) @ forwards)[:4]
    return ({"Thumb": thumb} if thumb else {}) | dict(zip(_BY_COUNT.get(len(rest), ()), rest, strict=True))


def joints_of(rig: Rig, chain: list[str]) -> np.ndarray:
    """A finger's joints and its tip (len(chain) + 1, 3). Importers guess where a last bone ends, and often badly."""
    heads = [rig.head(name) for name in chain]
    before = heads[-1] - (heads[-2] if len(chain) > 1 else rig.head(rig.ancestors(chain[0])[0]))
    ends = [*(rig.head(each.name) for each in rig.object.data.bones[chain[-1]].children), rig.tail(chain[-1])]
    fitting = (end for end in ends if unit(end - heads[-1]) @ unit(before) > 0.3)
    plausible = (end for end in fitting if 0.2 < np.linalg.norm(end - heads[-1]) / np.linalg.norm(before) < 2)
    return np.array([*heads, next(plausible, heads[-1] + 0.85 * before)])


def _chains_under(rig: Rig, hand: str) -> list[list[str]]:
    """The runs of bones that end in a tip and do not branch, without those in the palm and the markers of tips."""
    wrist, only = rig.head(hand), "ORG-" if is_rigify(rig) else ""

    def children(name: str) -> list[str]:
        names = (bone.name for bone in rig.object.data.bones[name].children if bone.name.startswith(only))
        return [each for each in names if not is_twist_bone(each) and not re.search(_NO_FINGER, each, re.IGNORECASE)]

    def runs(run: list[str]) -> list[list[str]]:
        below = children(run[-1])
        if len(below) == 1:
            return runs([*run, *below])
        longer = [name for name in below if children(name)]
        if len(longer) == 1 and run[-1] != hand:  # Single bones beside a finger's next are helpers.
            return runs([*run, *longer])
        return [each for name in below for each in runs([name])] if below else [run]

    chains = []
    for run in (each for name in children(hand) for each in runs([name])):
        reach = [float(np.linalg.norm(rig.head(name) - wrist)) for name in run]
        is_thumb = re.search(_NAMES[0], run[-1], re.IGNORECASE)
        run = [name for name in run if not re.search(_END, name, re.IGNORECASE)]
        begins_in_palm = len(run) > 3 and reach[0] < 0.55 * reach[1]
        if len(run) > 1 and not is_thumb and (begins_in_palm or re.search(_IN_PALM, run[0], re.IGNORECASE)):
            run, reach = run[1:], reach[1:]
        spans = np.diff([wrist, *map(rig.head, run[:3])], axis=0)
        chains += [run[:3]] if run and np.linalg.norm(spans, axis=1).min() > 0.02 * max(reach) else []
    return chains
