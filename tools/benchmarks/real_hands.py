"""A real hand from two calibrated cameras: how near each camera alone comes to what both give.

There is no truth. One reference is MediaPipe's landmarks, triangulated as handpose3d does; the other is Limber's solve.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...addon.capture.formats.calibration import write_calibration
from ...addon.capture.take_file import read_take_file
from ...tracking_core.arrays import Floats
from ...tracking_core.body.hand import hand_model
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.cameras.triangulation import triangulate
from .common import Bench, Figures

_METRES = 0.03  # to the calibration's unit, a square of its board, going by the hand's size
# For the baseline's Python: each frame's landmarks in pixels, and in metres about the hand.
_PEER = """
import json, sys, cv2, mediapipe
video, rows = cv2.VideoCapture(sys.argv[1]), []
with mediapipe.solutions.hands.Hands(max_num_hands=1) as hands:
    while (image := video.read()[1]) is not None:
        found = hands.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
        both = [(found.multi_hand_landmarks, len(image)), (found.multi_hand_world_landmarks, 1)]
        unseen = [[float("nan")] * 3] * 21
        rows.append([[[s * p.x, s * p.y, s * p.z] for p in hand[0].landmark] if hand else unseen for hand, s in both])
print(json.dumps(rows))
"""


def _camera(folder: Path, view: int) -> Camera:
    def numbers(name: str) -> Floats:
        lines = (folder / "camera_parameters" / f"{name}{view}.dat").read_text().splitlines()
        return np.array(" ".join(line for line in lines if line.strip()[:1] in "-0123456789").split(), float)

    lens, pose = numbers("c"), numbers("rot_trans_c")
    turn = pose[:9].reshape(3, 3)
    return Camera(
        (720, 720), lens[[0, 4]], lens[[2, 5]], rotations=turn[None], positions=(-_METRES * pose[9:12] @ turn)[None]
    )


def real_table(bench: Bench, folder: Path, track: Callable[..., None]) -> dict[str, Figures]:
    """Degrees between finger bones in the palm's frame, on the frames in which MediaPipe has the hand in both views."""
    videos, cameras = (
        [folder / "media" / f"cam{view}_test.mp4" for view in (0, 1)],
        [_camera(folder, v) for v in (0, 1)],
    )
    runs = (subprocess.run([str(bench.peer), "-c", _PEER, video], capture_output=True, check=True) for video in videos)
    peer = np.array([json.loads(run.stdout.splitlines()[-1]) for run in runs])
    shared = np.isfinite(peer).all((0, 2, 3, 4))
    peer, scorer = peer[:, shared], bench.tool("score_acting")

    with tempfile.TemporaryDirectory() as scratch:
        calibration, take = Path(scratch, "cameras.toml"), Path(scratch, "take.limber")
        write_calibration(calibration, {video.stem: camera for video, camera in zip(videos, cameras, strict=True)})

        def ours(*arguments: object) -> Floats:
            track(*arguments, "-o", take)
            right = read_take_file(take).take.performances[0].hands[1]
            assert right
            return hand_model(1, 1.0).pose(right.states[shared].astype(float)).markers

        alone, fused = [ours(video) for video in videos], ours(*videos, "--in-step", "--calibration", calibration)
    rays = np.array([camera.rays(each[:, 0, :, :2]) for camera, each in zip(cameras, peer, strict=True)])
    references = {"triangulated": triangulate(cameras, rays, np.ones(rays.shape[:-1])), "Limber's": fused}
    methods = {"Limber": alone, "MediaPipe, pixels": peer[:, :, 0], "MediaPipe, metres": peer[:, :, 1]}
    return {
        name: {
            f"cam{view} from {kind}": float(scorer.angle(scorer.phalanges(hands[view]), scorer.phalanges(both)).mean())
            for kind, both in references.items()
            for view in (0, 1)
        }
        for name, hands in methods.items()
    }
