"""Handing the worker what the user has set up in the scene: matched cameras, and a start pose."""

import json
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.errors import InputError
from ..capture.footage import probe
from ..capture.formats.camera_paths import SUFFIX, write_camera_paths
from ..capture.job import Job
from ..scene.cameras import read_camera
from ..scene.clock import scene_rate, time_at
from ..scene.start_pose import CAMERA_KEY, posed_joints
from ..scene.timeline import Timeline
from .inputs import bone_map_of, present


def with_scene_cameras(job: Job, scene: bpy.types.Scene, objects: list[bpy.types.Object | None]) -> Job:
    if job.calibration or not job.videos or None in objects:
        raise InputError("Give every video a scene camera and no calibration file, or use no scene cameras")
    footage = [probe(video, job.fps) for video in job.videos]
    timeline = Timeline.of(np.array([job.start, min(job.end or np.inf, footage[0].duration)]), scene_rate(scene))
    cameras = {  # These names match no video's, so the cameras go by order.
        f"scene {chr(ord('a') + index)}": read_camera(item, (info.width, info.height), timeline.frames)
        for index, (item, info) in enumerate(zip(objects, footage, strict=True))
    }
    path = Path(bpy.app.tempdir, f"scene{SUFFIX}")
    write_camera_paths(path, timeline.times, cameras)
    return replace(job, calibration=str(path), intrinsics=None)


def with_start_pose(
    job: Job, scene: bpy.types.Scene, armature: bpy.types.Object, viewer: bpy.types.Object | None
) -> Job:
    """The armature's pose on the current frame, as seen by the camera that it came with, or else by `viewer`."""
    viewer = present(armature.get(CAMERA_KEY)) or viewer
    if viewer is None or not job.videos:
        raise InputError("A start pose needs a video, and a scene camera that shows the armature over it")
    info = probe(job.videos[0], job.fps)
    camera = read_camera(viewer, (info.width, info.height), np.array([scene.frame_current]))
    joints = posed_joints(armature, bone_map_of(armature))
    local = camera.to_local(np.array([list(joints.values())]), np.array([0]))[0]
    path = Path(bpy.app.tempdir, "start pose.json")
    pose = {
        "time": time_at(scene.frame_current, scene_rate(scene)),
        "joints": dict(zip(joints, local.tolist(), strict=True)),
    }
    path.write_text(json.dumps(pose), "utf-8")
    lens = None if job.calibration else tuple(np.concatenate([camera.focal, camera.centre]).tolist())
    return replace(job, start_pose=str(path), intrinsics=lens)
