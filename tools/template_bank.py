"""Rebuild the default body's bank of templates, which ships in assets/. Needs bpy."""

import tempfile
from pathlib import Path

import bpy

import limber
from limber.addon.capture.bank_file import DEFAULT_BANK
from limber.addon.scene.armature import add_armature
from limber.addon.scene.body_mesh import add_body
from limber.tracking_core.body.metaballs import Physique
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.body.surface import rest_surface


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    limber.register()
    armature = add_armature("default", Skeleton(), bpy.context.scene.collection)
    add_body(armature, rest_surface(Skeleton(), Physique()))
    bank = Path(tempfile.mkdtemp(), DEFAULT_BANK.name)  # The contact sheet stays there, to be looked at.
    try:
        bpy.ops.limber.render_templates(filepath=str(bank), character=armature.name)
    finally:
        limber.unregister()
    DEFAULT_BANK.write_bytes(bank.read_bytes())


if __name__ == "__main__":
    main()
