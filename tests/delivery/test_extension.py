"""The zip, installed as a user would, into a Blender that has none of our dependencies."""

import importlib.metadata
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from made_takes import DEMO_CLIP
from packaging.requirements import Requirement

pytestmark = [pytest.mark.delivery, pytest.mark.skipif(sys.platform != "linux", reason="builds the Linux zip")]

ROOT = Path(__file__).parents[2]
INSTALL_AND_TRACK = """
import importlib.util, os, sys, bpy
assert not any(importlib.util.find_spec(name) for name in ("scipy", "av", "ai_edge_litert", "PIL", "limber"))
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
bpy.context.scene.render.fps = 30
bpy.context.scene.limber.use_range, bpy.context.scene.limber.last_frame = True, 30
assert bpy.ops.limber.track(filepath=sys.argv[2], height=1.6) == {"FINISHED"}
assert bpy.context.object.type == "ARMATURE"
assert bpy.context.object.animation_data.action.frame_range[1] == 30
os._exit(0)  # bpy 4.5 hangs at exit while any add-on is enabled
"""


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    options = ["--platform", "linux-x64", "--python", sysconfig.get_python_version(), "--output", folder]
    subprocess.run([sys.executable, ROOT / "tools" / "build.py", *options], check=True)
    (path,) = folder.iterdir()
    return path


def test_the_zip_passes_blenders_validator(extension):
    validator = next(file for file in importlib.metadata.files("bpy") if file.name == "blender_ext.py")
    subprocess.run([sys.executable, validator.locate(), "validate", extension], check=True)
    assert extension.match("limber-*-linux_x64.zip")


def test_every_library_inside_pyav_has_its_notice(extension):
    with zipfile.ZipFile(extension) as archive:
        notice = archive.read("NOTICE.md").decode()
        with zipfile.ZipFile(archive.open(next(name for name in archive.namelist() if "wheels/av-" in name))) as wheel:
            libraries = {match[1] for name in wheel.namelist() if (match := re.match(r"av.libs/lib(\w+)", name))}
    assert "x264" in libraries
    assert [name for name in libraries if name.lower() not in notice.lower()] == []


def link_distribution(name, folder):
    """Link a distribution of this environment, and those it needs, into another's site-packages."""
    distribution = importlib.metadata.distribution(name)
    for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(distribution.locate_file(top))
    for requirement in map(Requirement, distribution.requires or []):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            link_distribution(requirement.name, folder)


def test_the_zip_installs_and_tracks_in_a_clean_blender(extension, tmp_path):
    venv.create(tmp_path / "python", symlinks=True)
    link_distribution("bpy", next(tmp_path.glob("python/lib/*/site-packages")))
    (tmp_path / "profile").mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile"), "PYTHONPATH": ""}
    command = [tmp_path / "python" / "bin" / "python", "-c", INSTALL_AND_TRACK, extension, DEMO_CLIP]
    subprocess.run(command, check=True, cwd=tmp_path, env=environment, timeout=300)
