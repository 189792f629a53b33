"""The parts of a humanoid, by their HumanIK names, and the bone map that says which bone plays each."""

import json
from pathlib import Path

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.clips.pose import ARM, LEG, LIMBS
from ....tracking_core.errors import InputError
from .options import BODY_PARTS

BoneMap = dict[str, str]  # role -> bone

SPINE = ("Spine", "Spine1", "Spine2")

_CHAINS: list[tuple[str, ...]] = [("Hips", *SPINE, "Neck", "Head")]
_CHAINS += [("Spine2", *(side + part for part in ("Shoulder", *ARM))) for side in SIDES]
_CHAINS += [("Hips", *(side + part for part in (*LEG, "ToeBase"))) for side in SIDES]
PARENTS = {chain[index]: chain[index - 1] for chain in _CHAINS for index in range(1, len(chain))}
ROLES = ("Root", "Hips", *PARENTS)  # parents come first
REQUIRED = ("Hips", *(role for limb in LIMBS for role in limb))

FILE_VERSION = 1


def body_part_of(role: str) -> str:
    """Which of `BODY_PARTS` a role belongs to."""
    return next((part for part, first in BODY_PARTS.items() if role == first), "") or body_part_of(
        PARENTS.get(role, "Hips")
    )


def spread_over_spine(bones: list[str]) -> BoneMap:
    """Roles for any number of spine bones, given from the hips up. The top one is always the chest."""
    picks = {"Spine": 0, "Spine1": len(bones) // 2, "Spine2": len(bones) - 1}
    by_index = {index: role for role, index in picks.items()}
    return {role: bones[index] for index, role in by_index.items()} if bones else {}


def write_bone_map(path: Path, bones: BoneMap) -> None:
    path.write_text(json.dumps({"version": FILE_VERSION, "bones": bones}, indent=2, ensure_ascii=False), "utf-8")


def read_bone_map(path: Path) -> BoneMap:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a bone map ({error})") from error
    bones = document.get("bones") if isinstance(document, dict) else None
    if not isinstance(bones, dict) or not all(isinstance(name, str) for name in bones.values()):
        raise InputError(f'{path}: not a bone map (it has no table "bones" of names)')
    if document.get("version") != FILE_VERSION:
        raise InputError(f"{path}: bone map version {document.get('version')!r}; this Limber reads {FILE_VERSION}")
    if unknown := sorted(bones.keys() - ROLES):
        raise InputError(f"{path}: unknown part {unknown[0]!r}; the parts are {', '.join(ROLES)}")
    return bones
