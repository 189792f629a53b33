"""Exports as programs read them that share no code with Blender: ufbx, which Godot uses, and Khronos's validator."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

VALIDATOR = Path(__file__).parents[1] / ".venv-node" / "node_modules" / "gltf-validator"
_VALIDATE = """
const [validator, path] = process.argv.slice(1);
require(validator).validateBytes(new Uint8Array(require("fs").readFileSync(path)))
  .then(report => console.log(JSON.stringify(report.issues.messages)));
"""


def read_gltf(path):
    """Its JSON, once the validator has neither an error nor a warning for it."""
    if not VALIDATOR.exists():
        pytest.skip("needs the glTF validator, which .ci/run installs")
    report = subprocess.run(["node", "-e", _VALIDATE, VALIDATOR, path], capture_output=True, check=True, timeout=60)
    assert [issue for issue in json.loads(report.stdout) if issue["severity"] < 2] == []
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


def read_fbx(path, seconds=(0,)):
    """In the file's own units and axes. ufbx's bindings may crash as they free a scene, so it has its own process."""
    command = [sys.executable, __file__, path, *map(str, seconds)]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def _describe(path, seconds):
    import ufbx

    kept = []

    def keep(elements):
        """The bindings hand out a wrapper again after it has been freed, so none may be."""
        kept.append(list(elements))
        return kept[-1]

    (scene,), clips = keep([ufbx.load_file(path)]), {}
    for stack in keep(scene.anim_stacks):
        (anim,) = keep([stack.anim])
        posed = keep(ufbx.evaluate_scene(scene, anim, stack.time_begin + t, evaluate_skinning=True) for t in seconds)
        clips[stack.name] = {
            "seconds": stack.time_end - stack.time_begin,
            "matrices": [{node.name: _columns(node.node_to_world) for node in keep(each.nodes)} for each in posed],
            "vertices": [
                [list(v) for mesh in keep(each.meshes) for v in mesh.skinned_position.values] for each in posed
            ],
            "shapes": [{channel.name: channel.weight for channel in keep(each.blend_channels)} for each in posed],
        }
    nodes = [node for node in keep(scene.nodes) if not node.is_root]
    keep(attribute for node in nodes for attribute in (node.bone, node.mesh))
    found = {
        "unit": scene.settings.unit_meters,
        "up": int(scene.settings.axes.up) // 2,
        "warnings": [warning.description for warning in scene.metadata.warnings],
        "bones": {node.name: None if node.parent.is_root else node.parent.name for node in nodes if node.bone},
        "meshes": [node.name for node in nodes if node.mesh],
        "others": [node.name for node in nodes if not (node.bone or node.mesh)],
        "rest": {node.name: _columns(node.node_to_parent) for node in nodes},
        "clips": clips,
    }
    print(json.dumps(found), flush=True)
    os._exit(0)


def _columns(matrix):
    return np.array([list(column) for column in (matrix.c0, matrix.c1, matrix.c2, matrix.c3)]).T.tolist()


if __name__ == "__main__":
    _describe(sys.argv[1], [float(each) for each in sys.argv[2:]])
