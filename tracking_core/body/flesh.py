"""The metaballs of an average adult as a table.

`tools/fit_flesh.py` fits its numbers to clothed avatars. The neck and jaw are placed by eye, as hair hides them there.
Lengths are fractions of the person's height, in the bone's frame at rest. A metaball off the middle of the body also
stands for its mirror image.
"""

from typing import NamedTuple

from .articulation import Point


class Part(NamedTuple):
    """A part's length scales its metaballs along `axis`, and its width scales them across."""

    axis: int
    length: str | None  # an entry of anatomy.LENGTHS
    softness: float = 0.0  # 0 to 1: how little its surface says of its bones, for clothes, hair and flesh


class Ball(NamedTuple):
    bone: str
    part: str
    centre: Point
    radii: Point  # a lone metaball's skin is at 0.59 of these


PARTS = {
    "hips": Part(2, None, 1.0),
    "waist": Part(2, "trunk", 1.0),
    "chest": Part(2, "trunk", 1.0),
    "neck": Part(2, "neck", 1.0),
    "head": Part(2, None, 1.0),
    "shoulder": Part(0, "shoulders", 1.0),
    "upper_arm": Part(0, "upper_arm", 0.2),
    "forearm": Part(0, "forearm"),
    "hand": Part(0, None),
    "thigh": Part(2, "thigh", 0.4),
    "shin": Part(2, "shin"),
    "ankle": Part(2, "shin"),
    "foot": Part(1, "foot"),
}

BALLS = (
    Ball("Hips", "hips", (0.030, 0.027, 0.004), (0.065, 0.075, 0.044)),
    Ball("Spine", "waist", (0.039, -0.028, 0.004), (0.072, 0.094, 0.062)),
    Ball("Spine1", "waist", (0.037, -0.038, 0.026), (0.070, 0.095, 0.056)),
    Ball("Spine2", "chest", (0.038, -0.040, 0.031), (0.066, 0.105, 0.055)),
    Ball("Spine2", "chest", (0.059, -0.016, 0.100), (0.088, 0.095, 0.065)),
    Ball("Neck", "neck", (0.000, 0.002, 0.012), (0.040, 0.040, 0.045)),
    Ball("Head", "head", (0.000, 0.010, 0.046), (0.084, 0.108, 0.100)),
    Ball("Head", "head", (0.000, -0.028, 0.002), (0.038, 0.042, 0.045)),
    Ball("LeftShoulder", "shoulder", (0.072, 0.006, 0.006), (0.042, 0.030, 0.029)),
    Ball("LeftArm", "upper_arm", (0.053, 0.010, 0.008), (0.050, 0.044, 0.041)),
    Ball("LeftArm", "upper_arm", (0.119, 0.002, -0.004), (0.055, 0.044, 0.046)),
    Ball("LeftForeArm", "forearm", (0.040, 0.001, -0.005), (0.055, 0.040, 0.039)),
    Ball("LeftForeArm", "forearm", (0.105, 0.003, 0.003), (0.050, 0.033, 0.029)),
    Ball("LeftHand", "hand", (0.052, -0.010, -0.003), (0.068, 0.041, 0.025)),
    Ball("LeftUpLeg", "thigh", (0.008, 0.011, -0.051), (0.074, 0.116, 0.092)),
    Ball("LeftUpLeg", "thigh", (0.005, 0.001, -0.163), (0.070, 0.089, 0.075)),
    Ball("LeftUpLeg", "thigh", (0.002, 0.007, -0.244), (0.061, 0.068, 0.055)),
    Ball("LeftLeg", "shin", (0.004, 0.012, -0.081), (0.062, 0.071, 0.059)),
    Ball("LeftLeg", "ankle", (0.007, 0.008, -0.167), (0.067, 0.080, 0.076)),
    Ball("LeftFoot", "foot", (0.003, -0.003, -0.027), (0.055, 0.075, 0.055)),
    Ball("LeftToeBase", "foot", (0.002, -0.009, -0.005), (0.049, 0.049, 0.033)),
)
