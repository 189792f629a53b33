"""What a tracked armature keeps: its take, the stretches in doubt, and corrections that wait for Solve Again."""

import bpy
from bpy.props import (
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..scene.clock import frame_at, time_at
from .versions import is_later, version_property

FILE_KEY = "file"  # the custom property of a TrackedTake that holds the take file's bytes


def is_tracked(item: bpy.types.Object | None) -> bool:
    return item is not None and item.type == "ARMATURE" and FILE_KEY in item.data.limber_take


def tracked_in(view_layer: bpy.types.ViewLayer) -> list[bpy.types.Object]:
    return list(filter(is_tracked, view_layer.objects))


def is_correctable(item: bpy.types.Object | None) -> bool:
    """Whether it still has the bones that it was made with. A flat armature has no skeleton to solve again."""
    if item is None or not is_tracked(item) or is_later(item.data.limber_take):
        return False
    if item.data.library or item.data.override_library:
        return False
    bones = item.data.limber_take.bones
    return bool(bones) and all(bone.name in item.data.bones for bone in bones)


def doubts_in_words(count: int) -> str:
    return "1 doubtful stretch" if count == 1 else f"{count or 'no'} doubtful stretches"


def _on_timeline(name: str, label: str) -> object:
    """A property that shows the take's frame `name` as a frame of the scene."""
    return IntProperty(
        name=label,
        get=lambda row: row.id_data.limber_take.scene_frame(getattr(row, name)),
        set=lambda row, frame: setattr(row, name, row.id_data.limber_take.take_frame(frame)),
    )


class Doubt(bpy.types.PropertyGroup):
    """A stretch of scene frames. Its `name` says what is in doubt."""

    first: IntProperty()
    last: IntProperty()


class _Correction:
    """A `Correction`, whose `values` are the first `value_count` here."""

    kind: StringProperty()
    target: StringProperty()
    first: IntProperty()
    last: IntProperty()
    values: FloatVectorProperty(size=3)
    value_count: IntProperty()
    view: IntProperty()


class Pin(_Correction, bpy.types.PropertyGroup):
    pass


class CorrectionRow(_Correction, bpy.types.PropertyGroup):
    pins: CollectionProperty(type=Pin)
    first_frame: _on_timeline("first", "First Frame")
    last_frame: _on_timeline("last", "Last Frame")


class ViewCamera(bpy.types.PropertyGroup):
    camera: PointerProperty(type=bpy.types.Object)


def _jump_to_doubt(take: "TrackedTake", context: bpy.types.Context) -> None:
    if 0 <= take.active_doubt < len(take.doubts):
        doubt = take.doubts[take.active_doubt]
        context.scene.frame_set((doubt.first + doubt.last) // 2)


def _jump_to_correction(take: "TrackedTake", context: bpy.types.Context) -> None:
    if 0 <= take.active_correction < len(take.corrections):
        context.scene.frame_set(take.corrections[take.active_correction].first_frame)


class TrackedTake(bpy.types.PropertyGroup):
    """Its `name` changes with the take file's content."""

    version: version_property()
    identity: StringProperty(description="What retargeted actions know this armature by")
    take: StringProperty(description="The same for all who were tracked together, and for their duplicates")
    person: IntProperty()
    bones: CollectionProperty(type=bpy.types.PropertyGroup, description="The names of the skeleton's bones")
    cameras: CollectionProperty(type=ViewCamera)
    start: FloatProperty(description="Seconds at the take's first frame")
    take_rate: FloatProperty(default=30)
    frame_count: IntProperty()
    scene_rate: FloatProperty(description="The scene's frame rate when the take was keyed", default=30)

    doubts: CollectionProperty(type=Doubt)
    active_doubt: IntProperty(name="Doubtful Stretch", description="Click to jump there", update=_jump_to_doubt)
    corrections: CollectionProperty(type=CorrectionRow)
    active_correction: IntProperty(name="Correction", description="Click to jump there", update=_jump_to_correction)
    smoothness: FloatProperty(
        name="Smoothness", description="Times the usual smoothing", default=1, min=0, max=10, soft_max=5
    )
    foot_lock: FloatProperty(
        name="Foot Lock", description="Times the usual hold on planted feet", default=1, min=0, max=10, soft_max=5
    )

    @property
    def performance(self) -> str:
        return f"{self.take} {self.person}"

    def view_of(self, camera: bpy.types.Object | None) -> int | None:
        return next((view for view, row in enumerate(self.cameras) if camera and row.camera == camera), None)

    def take_frame(self, scene_frame: int) -> int:
        nearest = round((time_at(scene_frame, self.scene_rate) - self.start) * self.take_rate)
        return int(min(max(nearest, 0), self.frame_count - 1))

    def scene_frame(self, take_frame: int) -> int:
        return frame_at(self.start + take_frame / self.take_rate, self.scene_rate)


CLASSES = (Doubt, Pin, CorrectionRow, ViewCamera, TrackedTake)
