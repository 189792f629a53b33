"""Record what MediaPipe itself finds in the demo clip's first frame; a test holds our decoding to it.

Run it from the repository's root, in an environment with mediapipe==0.10.21.
"""

import json
from pathlib import Path

import cv2
import mediapipe

picture = cv2.cvtColor(cv2.VideoCapture("assets/demo/walk.mp4").read()[1], cv2.COLOR_BGR2RGB)
height, width, _ = picture.shape
with mediapipe.solutions.pose.Pose(static_image_mode=True, smooth_landmarks=False) as pose:
    found = pose.process(picture)
# MediaPipe counts from the picture's corner, and we from the first pixel's centre.
rows = [
    [
        round(value, 3)
        for value in (flat.x * width - 0.5, flat.y * height - 0.5, flat.visibility, deep.x, deep.y, deep.z)
    ]
    for flat, deep in zip(found.pose_landmarks.landmark, found.pose_world_landmarks.landmark, strict=True)
]
Path("tests/addon/capture/mediapipe_landmarks.json").write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
