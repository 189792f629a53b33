"""FBX files. Blender's exporter writes the character with one key a curve, and the clips' own keys are then put in.

That is several times faster than its baking, and lets the armature's node go, which engines take for an extra bone.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..keying import continuous_eulers, continuous_quaternions
from .baking import Baked
from .double import Double
from .engines import Engine

_TICKS = 46_186_158_000  # in a second
_SEPARATOR = b"\x00\x01"  # between an object's name and its class
_PROPERTIES = (b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling")
_WRITERS = {"B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64", "F": "float32"}
_WRITERS |= {"D": "float64", "R": "bytes", "S": "string", "i": "int32_array", "l": "int64_array"}
_WRITERS |= {"f": "float32_array", "d": "float64_array", "b": "bool_array", "c": "byte_array"}


def write_fbx(path: Path, double: Double, clips: Sequence[Baked], engine: Engine) -> None:
    from io_scene_fbx import encode_bin, parse_fbx

    bpy.ops.export_scene.fbx(
        filepath=str(path),
        collection=double.collection.name,
        axis_forward="Y" if engine.z_up else "-Z",
        axis_up="Z" if engine.z_up else "Y",
        use_space_transform=False,
        global_scale=engine.unit,
        apply_unit_scale=False,
        apply_scale_options="FBX_SCALE_ALL",
        mesh_smooth_type="FACE",  # Unreal warns of a mesh without smoothing groups.
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_step=100,
        bake_anim_simplify_factor=0,
    )
    tree, version = parse_fbx.parse(str(path))
    document = _Document(tree)
    document.rename(double.names)
    for stack, clip in zip(document.of_kind(b"AnimationStack"), clips, strict=True):
        document.fill(stack, clip)
    if engine.game:
        document.dissolve(next(model for model in document.of_kind(b"Model") if model.props[2] == b"Null"))
    encode_bin.write(str(path), _encoded(tree, encode_bin.FBXElem), version)


def _child(element: Any, name: bytes) -> Any:
    return next(child for child in element.elems if child.id == name)


def _name_of(element: Any) -> str:
    return str(element.props[1].partition(_SEPARATOR)[0].decode())


class _Document:
    """A tree of elements, each with an `id`, `props` and `elems`. Objects have numbers, by which they are connected."""

    def __init__(self, tree: Any) -> None:
        self._tree, self._connections = tree, _child(tree, b"Connections").elems
        self._objects = {element.props[0]: element for element in _child(tree, b"Objects").elems}
        self._sources: dict[int, list[tuple[Any, bytes]]] = {}
        self._targets: dict[int, list[tuple[Any, bytes]]] = {}
        for _, source, target, *name in (each.props for each in self._connections):
            if target in self._objects:
                self._sources.setdefault(target, []).append((self._objects[source], b"".join(name)))
                self._targets.setdefault(source, []).append((self._objects[target], b"".join(name)))

    def of_kind(self, kind: bytes) -> list[Any]:
        return [element for element in self._objects.values() if element.id == kind]

    def rename(self, names: dict[str, str]) -> None:
        takes = _child(self._tree, b"Takes").elems
        for element in [*self._objects.values(), *takes, *(child for take in takes for child in take.elems)]:
            for index, value in enumerate(element.props):
                if isinstance(value, bytes) and (name := names.get(value[:32].decode(errors="replace"))):
                    element.props[index] = name.encode() + value[32:]

    def fill(self, stack: Any, clip: Baked) -> None:
        ((layer, _),) = self._sources[stack.props[0]]
        ticks = np.rint(clip.times * _TICKS).astype(np.int64)
        for node, _ in self._sources[layer.props[0]]:
            owner, name = next(target for target in self._targets[node.props[0]] if target[1])
            curves = [curve for curve, _ in sorted(self._sources.get(node.props[0], []), key=lambda each: each[1])]
            values = self._values(owner, name, clip)
            for curve, channel in zip(curves, values, strict=False):
                rows = slice(None) if np.ptp(channel) > 1e-6 else sorted({0, len(channel) - 1})
                _child(curve, b"KeyTime").props[0] = ticks[rows]
                _child(curve, b"KeyValueFloat").props[0] = channel[rows].astype(np.float32)
                _child(curve, b"KeyAttrRefCount").props[0] = np.array([len(ticks[rows])], np.int32)

    def _values(self, owner: Any, name: bytes, clip: Baked) -> Sequence[np.ndarray]:
        """Each channel (T,) of a property; none if it is not animated."""
        if owner.props[2] == b"BlendShapeChannel":
            mesh = owner
            while mesh.id != b"Model":
                mesh = self._targets[mesh.props[0]][0][0]
            values = clip.shapes.get(_name_of(mesh), {}).get(_name_of(owner))
            return [] if values is None else [100 * values]
        if owner.props[2] != b"LimbNode":
            return []
        values = clip.bones[_name_of(owner)][_PROPERTIES.index(name)]
        if name == b"Lcl Rotation":
            values = values[[0] * len(values)] if np.ptp(values, axis=0).max() < 1e-5 else values
            values = np.degrees(continuous_eulers(continuous_quaternions(values)[:, [3, 0, 1, 2]], "XYZ"))
        return list(values.T)

    def dissolve(self, model: Any) -> None:
        """Remove a node that has no transform, with its curves. Its children go to the top."""
        own = [each for each, _ in self._sources[model.props[0]] if each.id != b"Model"]
        curves = [curve for node in own for curve, _ in self._sources.get(node.props[0], [])]
        gone = {each.props[0] for each in (model, *own, *curves)}
        self._connections[:] = [each for each in self._connections if each.props[1] not in gone]
        for connection in (each for each in self._connections if each.props[2] in gone):
            connection.props[2] = 0
        kept = _child(self._tree, b"Objects").elems
        kept[:] = [each for each in kept if each.props[0] not in gone]
        for pose in self.of_kind(b"Pose"):
            pose.elems[:] = [e for e in pose.elems if e.id != b"PoseNode" or _child(e, b"Node").props[0] not in gone]
            _child(pose, b"NbPoseNodes").props[0] = sum(each.id == b"PoseNode" for each in pose.elems)
        definitions, removed = _child(self._tree, b"Definitions"), Counter(self._objects[each].id for each in gone)
        _child(definitions, b"Count").props[0] -= len(gone)
        for kind in (each for each in definitions.elems if each.id == b"ObjectType"):
            _child(kind, b"Count").props[0] -= removed[kind.props[0]]


def _encoded(element: Any, kind: type) -> Any:
    encoded = kind(element.id)
    for value, code in zip(element.props, element.props_type, strict=True):
        getattr(encoded, f"add_{_WRITERS[chr(code)]}")(value)
    encoded.elems.extend(_encoded(child, kind) for child in element.elems)
    return encoded
