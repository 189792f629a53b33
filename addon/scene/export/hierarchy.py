"""Which of a rig's bones go into a file, and under which parents."""

import numpy as np

from ..retarget.rigify import is_rigify
from ..retarget.roles import BoneMap
from ..rig import Rig

Parents = dict[str, str | None]  # parents first


def hierarchy_of(rig: Rig, bones: BoneMap, needed: set[str], game: bool) -> tuple[Parents, str | None]:
    """The bones with their parents, and the root, which may be a new bone. Control rigs keep only those that deform.

    Args:
        bones: The rig's map; empty if it is no humanoid.
        needed: Bones to keep even if they deform nothing.
    """
    stored = rig.object.data.bones
    deforming = {bone.name for bone in stored if bone.use_deform}
    if not (game or is_rigify(rig)):
        return {bone.name: bone.parent and bone.parent.name for bone in stored}, None
    tops = [bone.name for bone in stored if not bone.parent]
    root = bones.get("Root") if bones else tops[0] if len(tops) == 1 else None
    root = root or next(name for name in ("root" + "_" * k for k in range(len(stored) + 1)) if name not in stored)
    controlled = rig.is_constrained and bool(deforming)
    kept = [bone.name for bone in stored if bone.name != root and (not controlled or bone.name in deforming | needed)]
    wanted = {name: _parent_among(rig, name, kept) for name in kept}
    if bones and controlled:
        pelvis = (rig.head(bones["LeftUpLeg"]) + rig.head(bones["RightUpLeg"])) / 2
        loose = [name for name in kept if wanted[name] is None]
        hips = min(loose, key=lambda name: np.linalg.norm((rig.head(name) - pelvis) * [1, 1, 0.3]), default=None)
        wanted |= {hips: root} if hips else {}
    else:
        wanted = {name: parent or root for name, parent in wanted.items()}
    return _ordered(rig, wanted, root), root


def _parent_among(rig: Rig, name: str, kept: list[str]) -> str | None:
    """The nearest ancestor that is kept. For one of Rigify's originals, its deforming twin stands in."""
    for ancestor in rig.ancestors(name):
        twin = ancestor.replace("ORG-", "DEF-", 1)
        if twin != name and twin in kept:
            # A limb's twin comes in pieces, and what hangs from it belongs on the last.
            piece = f"{twin}.001"
            split = twin != ancestor and piece in kept and piece != name and f"{ancestor}.001" not in rig.rest
            return piece if split else twin
    return None


def _ordered(rig: Rig, wanted: Parents, root: str) -> Parents:
    """A bone that has no way up to the root hangs from the bone whose tip is nearest to its head."""
    parents: Parents = {root: None}
    while left := [name for name in wanted if name not in parents]:
        ready = {name: wanted[name] for name in left if wanted[name] in parents}
        if not ready:
            loose, placed = [name for name in left if wanted[name] is None] or left, list(parents)[1:]
            pairs = [
                (np.linalg.norm(rig.head(name) - rig.tail(other)), name, other) for name in loose for other in placed
            ]
            _, name, other = min(pairs, default=(0, loose[0], root))
            ready = {name: other}
        parents |= ready
    return parents
