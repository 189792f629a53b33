"""Adding to the file all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

_KINDS = ("objects", "collections", "armatures", "cameras", "meshes", "materials", "images", "actions")


def _data_blocks() -> set[bpy.types.ID]:
    return {block for kind in _KINDS for block in getattr(bpy.data, kind)}


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """If the block fails, remove the data that it added."""
    before = _data_blocks()
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(_data_blocks() - before)
        raise


@contextmanager
def temporarily() -> Iterator[set[bpy.types.ID]]:
    """Remove the data that the block added, however it ends, but for what it adds to the set that this gives."""
    kept = _data_blocks()
    try:
        yield kept
    finally:
        bpy.data.batch_remove(_data_blocks() - kept)
