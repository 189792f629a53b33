"""Handing the worker what the user has set up in the scene: matched cameras, and a start pose."""

import json
import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.errors import InputError
from ..capture.formats.camera_paths import SUFFIX, write_camera_paths
from ..capture.job import Job
from ..capture.media.footage_info import FootageInfo
from ..capture.tasks.progress import Status
from ..scene.clock import scene_rate, time_at
from ..scene.reading import CAMERA_KEY, camera_with, posed_joints, read_camera
from ..scene.timeline import Timeline, stage_for
from .background import SLICE_SECONDS
from .inputs import bone_map_of, present

Pose = tuple[str, float, dict[str, list[float]]]  # its camera's name, its time, and its joints in that camera's axes


def with_scene_cameras(
    job: Job, names: Sequence[str], footage: Sequence[FootageInfo], scratch: Path
) -> Generator[Status, None, Job]:
    """The job, calibrated by the scene camera of each name."""
    span = np.array([job.start, min(job.end or np.inf, footage[0].duration)])
    timeline, cameras = Timeline.of(span, scene_rate(bpy.context.scene)), {}
    for index, (name, info) in enumerate(zip(names, footage, strict=True)):
        poses: list[np.ndarray] = []
        while len(poses) < len(timeline.frames):
            yield Status("Reading the camera")
            deadline = time.monotonic() + SLICE_SECONDS
            with stage_for(_still_there(name)) as evaluated_at:
                for frame in timeline.frames[len(poses) :]:
                    poses.append(np.array(evaluated_at(frame).matrix_world))
                    if time.monotonic() > deadline:
                        break
        yield Status("Reading the camera")
        # This name matches no video's, so the cameras go by order.
        label = f"scene {chr(ord('a') + index)}"
        cameras[label] = camera_with(_still_there(name), (info.width, info.height), np.array(poses))
    path = scratch / f"scene{SUFFIX}"
    write_camera_paths(path, timeline.times, cameras)
    return replace(job, calibration=str(path), intrinsics=None)


def start_pose_of(armature: bpy.types.Object, viewer: bpy.types.Object | None) -> Pose:
    """The armature's pose on the current frame, as seen by the camera that it came with, or else by `viewer`."""
    scene, viewer = bpy.context.scene, present(armature.get(CAMERA_KEY)) or viewer
    if viewer is None:
        raise InputError("A start pose needs a scene camera that shows the armature over the video")
    joints = posed_joints(armature, bone_map_of(armature))
    camera = read_camera(viewer, (1, 1), np.array([scene.frame_current]))
    local = camera.to_local(np.array([list(joints.values())]), np.array([0]))[0]
    return viewer.name, time_at(scene.frame_current, scene_rate(scene)), dict(zip(joints, local.tolist(), strict=True))


def with_start_pose(job: Job, pose: Pose, info: FootageInfo, scratch: Path) -> Job:
    (viewer, seconds, joints), path = pose, scratch / "start pose.json"
    path.write_text(json.dumps({"time": seconds, "joints": joints}), "utf-8")
    camera = camera_with(_still_there(viewer), (info.width, info.height), np.eye(4)[None])
    lens = None if job.calibration else tuple(np.concatenate([camera.focal, camera.centre]).tolist())
    return replace(job, start_pose=str(path), intrinsics=lens)


def _still_there(name: str) -> bpy.types.Object:
    if name not in bpy.data.objects:
        raise InputError(f"{name!r} was renamed or removed while it was being read")
    return bpy.data.objects[name]
