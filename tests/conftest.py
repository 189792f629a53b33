import importlib.util
import os
import sys
import tempfile

import pytest

# Blender is a module only for some Python versions.
_NEED_BLENDER = ["addon/scene", "addon/ui", "delivery/test_extension.py", "released/test_stored_blend.py"]
collect_ignore = [] if importlib.util.find_spec("bpy") else _NEED_BLENDER

_profile = tempfile.TemporaryDirectory(prefix="limber-profile-")
os.environ["BLENDER_USER_RESOURCES"] = _profile.name  # keeps the tests out of the developer's own Blender


@pytest.fixture
def scene():
    """An empty Blender file at 30 frames a second, with the add-on enabled."""
    import bpy

    import limber

    bpy.ops.wm.read_factory_settings(use_empty=True)
    limber.register()
    bpy.context.scene.render.fps = 30
    yield bpy.context.scene
    limber.unregister()


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    _profile.cleanup()
    if "bpy" in sys.modules:  # bpy 4.5 may hang as the interpreter exits
        sys.stdout.flush()
        os._exit(config.exit_status)
