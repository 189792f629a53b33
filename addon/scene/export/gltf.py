"""glTF files. Blender's exporter writes the character, and the clips are added to that, which is many times faster."""

import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..keying import continuous_quaternions
from .baking import Baked
from .double import Double
from .engines import Engine

_FLOAT = 5126
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}


def write_gltf(path: Path, double: Double, clips: Sequence[Baked], engine: Engine) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        collection=double.collection.name,
        use_active_scene=True,
        export_yup=False,
        export_animations=False,
    )
    file = _File(path.read_bytes())
    document = file.document
    if engine.game:
        _dissolve(document, double.armature.name)
    for item in [*document["nodes"], *document.get("meshes", []), *document.get("skins", [])]:
        item["name"] = double.names.get(item.get("name"), item.get("name", ""))
    document["scenes"][0].pop("name", None)
    document["animations"] = [file.animation(clip) for clip in clips]
    path.write_bytes(file.packed())


def _dissolve(document: dict[str, Any], name: str) -> None:
    """Remove the armature's own node. The root goes to the top, as do the meshes, whose parents glTF ignores."""
    gone = next(index for index, node in enumerate(document["nodes"]) if node["name"] == name)
    tops = sorted(document["nodes"].pop(gone)["children"])
    document["scenes"] = [{"nodes": tops}]
    lists = [tops, *(node.get("children", []) for node in document["nodes"])]
    for indices in [*lists, *(skin["joints"] for skin in document["skins"])]:
        indices[:] = [index - (index > gone) for index in indices]


class _File:
    """A binary glTF file: a header of 12 bytes, then JSON and data, each after its length and its kind."""

    def __init__(self, content: bytes) -> None:
        (length,) = struct.unpack_from("<I", content, 12)
        self.document, self._data = json.loads(content[20 : 20 + length]), bytearray(content[28 + length :])

    def animation(self, clip: Baked) -> dict[str, Any]:
        nodes = list(enumerate(self.document["nodes"]))
        joints = {joint for skin in self.document.get("skins", []) for joint in skin["joints"]}
        tracks = []
        for index, node in nodes:
            if index in joints and node["name"] in clip.bones:
                location, rotation, scale = clip.bones[node["name"]]
                tracks += [(index, "translation", location), (index, "rotation", continuous_quaternions(rotation))]
                tracks += [(index, "scale", scale)]
            elif "mesh" in node and (shapes := clip.shapes.get(node["name"])):
                names = self.document["meshes"][node["mesh"]].get("extras", {}).get("targetNames", [])
                tracks += [(index, "weights", np.column_stack([shapes[name] for name in names]))] if names else []
        ends = sorted({0, len(clip.times) - 1})
        every, only_ends = self._accessor(clip.times[:, None]), self._accessor(clip.times[ends, None])
        samplers = []
        for _, name, values in tracks:
            times, values = (every, values) if np.ptp(values, axis=0).max() > 1e-6 else (only_ends, values[ends])
            samplers.append(
                {"input": times, "output": self._accessor(values.reshape(-1, 1) if name == "weights" else values)}
            )
        channels = [{"sampler": k, "target": {"node": node, "path": name}} for k, (node, name, _) in enumerate(tracks)]
        return {"name": clip.name, "samplers": samplers, "channels": channels}

    def _accessor(self, values: np.ndarray) -> int:
        values = values.astype("<f4")
        views, accessors = (self.document.setdefault(name, []) for name in ("bufferViews", "accessors"))
        views.append({"buffer": 0, "byteOffset": len(self._data), "byteLength": values.nbytes})
        self._data += values.tobytes()
        layout = {"bufferView": len(views) - 1, "componentType": _FLOAT, "count": len(values)}
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        accessors.append(layout | bounds | {"type": _TYPES[values.shape[1]]})
        return len(accessors) - 1

    def packed(self) -> bytes:
        self.document["buffers"] = [{"byteLength": len(self._data)}]
        text = json.dumps(self.document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self._data), b"BIN") + self._data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
