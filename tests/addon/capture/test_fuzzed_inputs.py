"""Damaged files of the kinds whose own tests do not fuzz them: each is read as finite numbers, or refused by name."""

import json

import numpy as np
import pytest

from limber.addon.capture.formats.ply import read_ply
from limber.addon.capture.formats.start_pose import read_start_pose
from limber.tracking_core.body.anatomy import BONE_NAMES
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.errors import InputError

POINTS = np.random.default_rng(0).normal(size=(4, 3)).astype("<f4")
HEADER = "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
TEXT_PLY = (HEADER.format("ascii") + "\n".join(" ".join(map(str, point)) for point in POINTS)).encode()
BINARY_PLY = HEADER.format("binary_little_endian").encode() + POINTS.tobytes()
JOINTS = dict(zip(BONE_NAMES, (Skeleton().rest_heads + 4).round(2).tolist(), strict=True))
START_POSE = json.dumps({"time": 1, "joints": JOINTS}).encode()
JUNK = [b"", b" ", b"\n", b"\0", b"\xff", b"-", b"9" * 30, b"e999", b"NaN", b"null", b"[", b"]", b'"', b"list", b"#"]


def left_arm(path):
    return read_start_pose(path)[1][BONE_NAMES.index("LeftArm")]


@pytest.mark.filterwarnings("ignore:Input line")  # numpy remarks on blank lines
@pytest.mark.parametrize(
    ("read", "clean"), [(read_ply, TEXT_PLY), (read_ply, BINARY_PLY), (left_arm, START_POSE)], ids=range(3)
)
def test_damage_gives_finite_numbers_or_a_clear_error(tmp_path, read, clean):
    rng, outcomes, path = np.random.default_rng(0), set(), tmp_path / "damaged"
    for _ in range(1000):
        cut = rng.integers(len(clean))
        path.write_bytes(clean[:cut] + JUNK[rng.integers(len(JUNK))] + clean[cut + rng.integers(9) :])
        try:
            outcomes.add(np.isfinite(read(path)).all())
        except InputError as error:
            assert str(error).startswith(f"{path}: ")
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
