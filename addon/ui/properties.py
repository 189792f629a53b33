"""The settings that are saved in a .blend file."""

from collections.abc import Callable

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ...tracking_core.body.arkit import ARKIT_NAMES
from ...tracking_core.passes.presets import PRESETS
from ..capture.job import TRACKERS
from ..capture.limits import FPS_RANGE, HEIGHT_RANGE, MAX_MODES, MAX_PEOPLE
from .versions import version_property

PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"}
_HEIGHT = {"name": "Metres", "min": HEIGHT_RANGE[0], "max": HEIGHT_RANGE[1], "step": 1}

# Blender saves an enum as its item's number, so these numbers never change.
_PRESETS = {
    "fast": ("Fast", "Quickest, and a little less exact", 0),
    "balanced": ("Balanced", "Right for most footage", 1),
    "best": ("Best", "Slowest, and most exact", 2),
}
_TRACKERS = {
    "mht": ("Multiple Hypotheses", "Keep several readings of each frame, and choose the best path through them", 0),
    "particle": ("Particle Filter", "Follow a cloud of sampled poses", 1),
    "kalman": ("Kalman Filter", "Follow a single pose. Quick, but it can lose limbs that cross", 2),
}
ROOT_MOTIONS = [
    ("HIPS", "Hips", "The hips carry the character through the scene", 0),
    ("ROOT", "Root Bone", "The root bone travels and turns along the floor, as game engines want", 1),
    ("IN_PLACE", "In Place", "Stay at the origin, facing forwards. Sway, jumps and turns are kept", 2),
]
PLACES = [
    ("PERFORMER", "With Performer", "Start where the performer does in the footage", 0),
    ("BESIDE", "Beside Performer", "Start to one side, to compare the two", 1),
    ("ORIGIN", "At Origin", "Start at the target's own origin, facing as it rests", 2),
]
ENGINE_CHOICES = [
    ("NONE", "None", "The rig's own bones, with the motion where it is in the scene", 0),
    ("UNREAL", "Unreal", "One hierarchy under a root bone, in centimetres with Z up", 1),
    ("UNITY", "Unity", "One hierarchy under a root bone, in metres with Y up", 2),
    ("GODOT", "Godot", "One hierarchy under a root bone, with loops named so that they loop", 3),
]
PARTS = [
    ("HEAD", "Head", "The neck and the head", 1),
    ("SPINE", "Spine", "From the waist to the chest", 2),
    ("LEFT_ARM", "Left Arm", "From the shoulder to the hand", 4),
    ("RIGHT_ARM", "Right Arm", "From the shoulder to the hand", 8),
    ("LEGS", "Hips and Legs", "With the travel", 16),
    ("LEFT_FINGERS", "Left Fingers", "If the source moves them", 32),
    ("RIGHT_FINGERS", "Right Fingers", "If the source moves them", 64),
    ("FACE", "Face", "Shape keys, eyes and jaw, if the source has a face", 128),
]


def _path_property(name: str, description: str, subtype: str = "FILE_PATH") -> object:
    return StringProperty(name=name, description=description, subtype=subtype, options=PATH_OPTIONS)


def _choice_property(name: str, description: str, automatic: str = "As Quality has it") -> object:
    items = [("AUTO", "Automatic", automatic, 0), ("OFF", "Off", "", 1), ("ON", "On", "", 2)]
    return EnumProperty(name=name, description=description, items=items)


def _camera_property() -> object:
    return PointerProperty(
        name="Camera",
        description="A scene camera that already matches this video, fixed or animated. Optional",
        type=bpy.types.Object,
        poll=lambda _, item: item.type == "CAMERA",
    )


def _matte_property() -> object:
    return _path_property("Matte", "Your own masks of the performer: a video or sequence, in alpha or white on black")


def _armature_property(name: str, description: str) -> object:
    return PointerProperty(
        name=name, description=description, type=bpy.types.Object, poll=lambda _, item: item.type == "ARMATURE"
    )


def _redraw_viewport(_: object, context: bpy.types.Context) -> None:
    if context.area:
        context.area.tag_redraw()


def _forget_subject(settings: "Settings", _: bpy.types.Context) -> None:
    settings.use_subject = False


def _camera_names(_: "Settings", context: bpy.types.Context, typed: str) -> list[str]:
    from ..capture.live.devices import cameras

    return list(cameras())


def _taking_frames(name: str) -> Callable[["Settings", bpy.types.Context], None]:
    """For a check box: its pair of frames takes the preview range, or at first the scene's."""

    def update(settings: "Settings", _: bpy.types.Context) -> None:
        scene = settings.id_data
        if scene.use_preview_range:
            setattr(settings, name, (scene.frame_preview_start, scene.frame_preview_end))
        elif not settings.is_property_set(name):
            setattr(settings, name, (scene.frame_start, scene.frame_end))

    return update


class MappedBone(bpy.types.PropertyGroup):
    """One row of an armature's bone map. Its `name` is the part."""

    bone: StringProperty(name="Bone", description="The bone that plays this part")


class LibraryBoneMap(bpy.types.PropertyGroup):
    """The bone map of an armature from another file."""

    armature: PointerProperty(type=bpy.types.Armature)
    bones: CollectionProperty(type=MappedBone)


class MappedShape(bpy.types.PropertyGroup):
    """One row of the face map. Its `name` is a shape key's."""

    shape: EnumProperty(name="Follows", description="One of ARKit's shapes", items=[(n, n, "") for n in ARKIT_NAMES])
    weight: FloatProperty(name="Weight", description="Rows for the same shape key add up", default=1, min=-5, max=5)


class OtherVideo(bpy.types.PropertyGroup):
    path: _path_property("Video", "The same performance from another camera")
    camera: _camera_property()
    matte: _matte_property()


class Settings(bpy.types.PropertyGroup):
    version: version_property()

    video: StringProperty(
        name="Video",
        description="A video of the performer, or one image of a numbered sequence",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
        update=_forget_subject,
    )
    use_subject: BoolProperty(name="Performer", description="Track the person who was clicked on")
    subject: FloatVectorProperty(description="A pixel on the performer in the upright video, and when, in seconds")
    target: _armature_property("Target", "Your own rig, which gets the motion in a new action. Optional")

    live_source: StringProperty(
        name="Camera",
        description="For Live: one of the cameras, or the path of a video to play. If empty, the first camera",
        search=_camera_names,
    )
    live_mirror: BoolProperty(name="Mirror", description="Flip the camera's picture, so that the target mirrors you")
    live_folder: _path_property("Recordings", "Where Record keeps its videos. If empty, beside this file", "DIR_PATH")

    use_height: BoolProperty(name="Height", description="Give the performer's height, which sets the take's scale")
    height: FloatProperty(description="The performer's height in metres", default=1.72, **_HEIGHT)
    other_heights: FloatVectorProperty(
        description="This person's height in metres. People count by first appearance, then from left to right",
        size=MAX_PEOPLE - 1,
        default=[1.72] * (MAX_PEOPLE - 1),
        **_HEIGHT,
    )
    use_range: BoolProperty(name="Frame Range", description="Track only a part of the video")
    first_frame: IntProperty(
        name="First", description="The first frame to track, on this scene's timeline", default=1, min=1
    )
    last_frame: IntProperty(
        name="Last", description="The last frame to track, on this scene's timeline", default=250, min=2
    )
    sequence_rate: FloatProperty(
        name="Sequence Rate",
        description="Frames a second of an image sequence. A video has its own",
        default=30,
        min=FPS_RANGE[0],
        max=FPS_RANGE[1],
    )
    figure: EnumProperty(
        name="Figure",
        description="What to track",
        items=[
            ("SOLID", "3D", "A skeleton in the room", 0),
            ("FLAT", "2D", "A flat figure over the footage, for cut-out and Grease Pencil animation", 1),
        ],
    )
    preset: EnumProperty(
        name="Quality",
        description="Speed against accuracy",
        items=[(name, *_PRESETS[name]) for name in PRESETS],
        default="balanced",
    )
    hands: _choice_property("Hands", "Track the fingers", "Where they are large enough to read")
    face: _choice_property("Face", "Track the expression and the gaze", "Where it is large enough to read")
    tracker: EnumProperty(
        name="Tracker",
        description="The filter that follows the pose from frame to frame",
        items=[(name, *_TRACKERS[name]) for name in TRACKERS],
    )
    use_modes: BoolProperty(name="Modes", description="Keep another number of hypotheses than the usual 10")
    modes: IntProperty(name="Modes", description="Hypotheses kept on each frame", default=10, min=1, max=MAX_MODES)
    set_up_scene: BoolProperty(
        name="Set Up Scene",
        description="Look through the new camera, and match the scene's resolution and frame range to the video",
        default=True,
    )

    other_videos: CollectionProperty(type=OtherVideo)
    calibration: _path_property("Calibration", "The cameras' lenses and places. Without it, they are worked out")
    in_step: BoolProperty(name="In Step", description="The videos start at the same instant, so need no synchronising")
    camera: _camera_property()
    use_lens: BoolProperty(name="Lens", description="Type in the lens, as a depth camera's maker gives it")
    focal: FloatVectorProperty(name="Focal", description="fx and fy, in pixels", size=2, default=(600, 600), min=1)
    centre: FloatVectorProperty(name="Centre", description="cx and cy, in pixels", size=2, default=(319.5, 239.5))
    moving_camera: _choice_property("Moving", "Follow a moving camera by the background", "Tell from the video")
    everyone: BoolProperty(name="Everyone", description="Track all the people who are found, then choose among them")
    people: IntProperty(
        name="People",
        description="How many people to track, the most prominent first. Each gets an armature",
        default=1,
        min=1,
        max=MAX_PEOPLE,
    )

    silhouettes: _choice_property("Silhouettes", "Fit the body to the performer's outline")
    matte: _matte_property()
    depth: _path_property("Depth", "One file of a sequence of 16-bit PNG, EXR or PLY files. It needs no video")
    depth_unit: EnumProperty(
        name="Unit",
        description="What the depth files count in",
        items=[
            ("USUAL", "Usual", "Millimetres in PNG, metres in EXR and PLY", 0),
            ("MILLIMETRES", "Millimetres", "", 1),
            ("CENTIMETRES", "Centimetres", "", 2),
            ("METRES", "Metres", "", 3),
        ],
    )

    registration: _choice_property("Registration", "Match the body's templates with the pictures")
    detector: BoolProperty(
        name="Detector",
        description="Find the person with the network. Turn off for a costume or puppet that it does not recognise",
        default=True,
    )
    character: _armature_property("Character", "The skinned rig to render. If empty, the last tracked body")
    bank: _path_property("Bank", "Rendered templates to track with. If empty, silhouettes alone")
    start_pose: _armature_property("Start Pose", "An armature posed over the performer on the current frame")

    show_contacts: BoolProperty(
        name="Contacts", description="Ring the feet and hands that are planted", default=True, update=_redraw_viewport
    )
    show_keypoints: BoolProperty(
        name="Keypoints", description="Show what the detector saw, through the take's camera", update=_redraw_viewport
    )
    show_hypotheses: BoolProperty(
        name="Hypotheses", description="Show the other poses that the tracker kept", update=_redraw_viewport
    )
    hypothesis: IntProperty(
        name="Hypothesis",
        description="The one to highlight; 1 is the strongest",
        update=_redraw_viewport,
        default=2,
        min=1,
        max=MAX_MODES,
    )

    source: _armature_property("Source", "The animated armature to take motion from")
    bone_maps: CollectionProperty(type=LibraryBoneMap)
    shape_map: CollectionProperty(type=MappedShape)
    root_motion: EnumProperty(name="Root Motion", description="What carries the character along", items=ROOT_MOTIONS)
    mirror: BoolProperty(name="Mirror", description="Swap left and right")
    foot_lock: BoolProperty(
        name="Foot Lock",
        description="Bend the target's legs so that planted feet stay still, with their soles on the floor",
        default=True,
    )
    fit_hands: BoolProperty(
        name="Fit Hands",
        description="Bend the target's arms to keep its hands out of its body, and touching what the performer touched",
        default=True,
    )
    parts: EnumProperty(
        name="Body Parts",
        description="Those that get keys. The others go on as they are",
        items=PARTS,
        options={"ENUM_FLAG"},
        default={part for part, *_ in PARTS},
    )
    place: EnumProperty(name="Start", description="Where the target's motion starts", items=PLACES)
    use_trim: BoolProperty(
        name="Trim", description="Use only some of the source's frames", update=_taking_frames("trim")
    )
    trim: IntVectorProperty(name="Frames", description="The first and the last", size=2, default=(1, 250))
    treadmill: BoolProperty(name="Treadmill", description="Turn walking or running on the spot into travel")
    blend: IntProperty(
        name="Blend", description="Frames over which an appended take takes over", default=10, min=1, soft_max=60
    )

    engine: EnumProperty(name="Engine", description="The program that will read the file", items=ENGINE_CHOICES)
    clips: EnumProperty(
        name="Clips",
        description="The animation that goes into the file",
        items=[
            ("PLAYED", "What Plays", "One clip: the active action, or the whole sequence with its polish", 0),
            ("CHOSEN", "Chosen Actions", "A clip for each action that is ticked", 1),
        ],
    )
    active_action: IntProperty(name="Action", description="Tick it to export it")
    use_export_range: BoolProperty(
        name="Range", description="Export only these frames", update=_taking_frames("export_range")
    )
    export_range: IntVectorProperty(name="Frames", description="The first and the last", size=2, default=(1, 250))
    at_origin: BoolProperty(
        name="At Origin", description="Start each captured clip over the origin, facing forwards", default=True
    )
    with_meshes: BoolProperty(name="Meshes", description="Include the character's meshes", default=True)

    queue_folder: _path_property("Videos", "A folder of videos, each of which becomes a clip", "DIR_PATH")
    queue_output: _path_property("Output", "The folder for the takes and the clips", "DIR_PATH")
    queue_loops: BoolProperty(name="Make Loops", description="Close the best cycle of each take")

    def other_height_count(self) -> int:
        """How many of `other_heights` count. With Everyone, nobody knows beforehand who the second person is."""
        return self.people - 1 if self.use_height and not self.everyone else 0


CLASSES = (MappedBone, LibraryBoneMap, MappedShape, OtherVideo, Settings)
