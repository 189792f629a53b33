"""Hands to render: VALID's and Anny's, in the poses of Limber's hand."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image
from scipy.special import ndtr

from ...tracking_core.arrays import Floats
from ...tracking_core.body.hand import DIRECTION_BONES, FINGERS, HAND_LENGTH, HANDS, REST_DIRECTIONS, TIPS
from ...tracking_core.rotations import swing, to_matrix, unit
from .booth import Mesh, normals_of, waves

_HAND, _REST = HANDS[0], REST_DIRECTIONS[0]
_HEADS = np.array([0, *(k for k in range(1, 21) if k % 4)])  # each bone's first joint, among the 21
_FAIR_SKIN, _DARK_SKIN = np.array([0.9, 0.7, 0.62]), np.array([0.3, 0.19, 0.14])
TOUCHING = 0.009  # body heights between the ends of two fingers' bones
_LIKENESS = 0.6 ** np.abs(np.arange(4)[:, None] - np.arange(4))  # Neighbouring fingers tend to move together.


@dataclass(frozen=True)
class Hand:
    """A left hand and its arm in the palm's axes, with the wrist at the origin."""

    mesh: Mesh
    weights: Floats  # (V, 17): to the hand's bones, and to the arm
    joints: Floats  # (21, 3)
    elbow: Floats  # (3,)

    @classmethod
    def cut_from(cls, mesh: Mesh, weights: Floats, joints: Floats, elbow: Floats) -> "Hand":
        """From a whole body, in any axes and unit."""
        along = unit(joints[9] - joints[0])
        back = unit(np.cross(along, joints[17] - joints[5]))
        axes = np.array([along, np.cross(back, along), back])
        scale = HAND_LENGTH / np.linalg.norm(np.diff(joints[[0, 9, 10, 11, 12]], axis=0), axis=1).sum()
        points, moved, elbow = (scale * (each - joints[0]) @ axes.T for each in (mesh.points, joints, elbow))
        beyond = points @ elbow / (elbow @ elbow)
        near_arm = (np.linalg.norm(points - beyond[:, None] * elbow, axis=1) < 0.045) & (np.abs(beyond - 0.5) < 0.7)
        part, kept = replace(mesh, points=points, normals=mesh.normals @ axes.T).part(near_arm | weights.any(1))
        return cls(part, np.column_stack([weights, 1 - weights.sum(1)])[kept].astype("f4"), moved, elbow)

    def varied(self, rng: np.random.Generator) -> "Hand":
        """With other proportions, skin and sleeve."""
        mesh, stretch = self.mesh, np.exp(rng.normal(0, [0.03, 0.07, 0.08]))
        both = np.vstack([mesh.points, self.joints])
        both = stretch * both + 0.0012 * waves(both, 25, 3, rng)
        both[:, 0] += np.maximum(both[:, 0] - self.joints[9, 0], 0) * rng.normal(0, 0.06)
        points, dyes = both[:-21] + mesh.normals * rng.normal(0, 0.0005), mesh.dyes.copy()
        skin = _DARK_SKIN + rng.random() ** 0.6 * (_FAIR_SKIN - _DARK_SKIN)
        dyes[:, :3] = skin * (1 + 0.05 * waves(points, 150, 1, rng))
        dyes[:, 3] = np.maximum(dyes[:, 3], rng.uniform(-0.6, 0.8))
        if rng.random() < 0.35:
            sleeve = points[:, 0] < rng.uniform(-0.04, 0.004)
            dyes[sleeve] = *(rng.uniform(0.15, 0.95) ** 2 * np.exp(rng.normal(0, 0.25, 3))), 1
            points[sleeve] += mesh.normals[sleeve] * rng.uniform(0.001, 0.008)
        return replace(self, mesh=replace(mesh, points=points, dyes=dyes), joints=both[-21:])

    def posed_joints(self, turns: Floats) -> Floats:
        """(N, 21, 3), for rotations (N, 16, 3, 3) of the bones."""
        lengths = np.linalg.norm(self.joints[_HEADS[1:] + 1] - self.joints[_HEADS[1:]], axis=1)
        bones = (lengths[:, None] * directions(turns)[:, 2:]).reshape(-1, 5, 3, 3)
        fingers = self.joints[1::4, None] + np.insert(bones.cumsum(2), 0, 0, 2)
        return np.insert(fingers.reshape(-1, 20, 3), 0, self.joints[0], 1)

    def posed_mesh(self, turns: Floats, joints: Floats, wrist: Floats) -> Floats:
        """Points and normals (V, 6), for one pose and the arm's rotation vector (3,) from straight."""
        own = self.joints[_HEADS[1:] + 1] - self.joints[_HEADS[1:]]
        arm = to_matrix(wrist) @ swing(self.elbow, -_REST[0])
        turns = np.concatenate([turns[:1], turns[1:] @ swing(own, _REST[2:]), arm[None]])
        heads = np.append(_HEADS, 0)
        shifts = joints[heads] - np.einsum("jab,jb->ja", turns, self.joints[heads])
        blends = (self.weights @ turns.reshape(-1, 9).astype("f4")).reshape(-1, 3, 3)
        points, normals = (np.einsum("vab,vb->va", blends, each) for each in (self.mesh.points, self.mesh.normals))
        return np.hstack([points + self.weights @ shifts, normals])

    def poses(self, count: int, rng: np.random.Generator) -> Floats:
        """Rotations (count, 16, 3, 3). In a sixth the thumb touches a fingertip, and few have it inside a finger."""
        turns = _turns(_angles(12 * count, rng), rng)
        joints = self.posed_joints(turns)
        gaps = tip_gaps(joints).min(1)
        nearest = np.linalg.norm(joints[:, 3:5, None] - joints[:, None, 5:], axis=-1).min((1, 2))
        odds = np.where(nearest < 0.005, 0.2, 1) * np.where(gaps < TOUCHING, 5, 1)
        return turns[rng.choice(len(turns), count, False, odds / odds.sum())]


def directions(turns: Floats) -> Floats:
    """(N, D, 3), for rotations (N, 16, 3, 3) of the bones."""
    return np.einsum("ndab,db->nda", turns[:, DIRECTION_BONES], _REST)


def tip_gaps(joints: Floats) -> Floats:
    """(..., 4): from the thumb's tip to each finger's, for joints (..., 21, 3)."""
    return np.linalg.norm(joints[..., TIPS[1:], :] - joints[..., TIPS[:1], :], axis=-1)


def _angles(count: int, rng: np.random.Generator) -> Floats:
    """Joint angles (count, A): fingers together or each by itself, straight, closed or between, hooked or flat."""

    def normal(mean: Any, sigma: Any, width: int = 1) -> Floats:
        return rng.normal(mean, sigma, (count, width))

    together = rng.choice([0, 0.6, 0.97], (count, 1), p=[0.4, 0.25, 0.35])
    own = rng.multivariate_normal(np.zeros(4), _LIKENESS, count) * (together > 0) + normal(0, 1, 4) * (together == 0)
    shares = ndtr(together**0.5 * normal(0, 1) + (1 - together) ** 0.5 * own)
    closed = np.clip(0.45 + (shares - 0.5) * rng.choice([1, 1.3, 3, 6], (count, 1)), 0, 1)
    lead = normal(0, 1) * rng.choice([0.07, 0.15, 0.45], (count, 1)) + normal(0, 0.07, 4)  # knuckle over curl
    freedom = 0.3 + 2.2 * closed * (1 - closed) + 0.5 * closed
    bend = normal(82, 7) * (closed + lead * freedom).clip(-0.2, 1.1) + normal(2, 5, 4)
    curl = normal(97, 7) * (closed - lead * freedom).clip(0, 1.1) + normal(3, 4, 4)
    fan = rng.uniform(-0.35, 1.2, (count, 1)) * [13, 2, -9, -21] * (1 - bend / 130)
    spread = fan + normal(0, 4, 4) + normal(0, 3)
    fingers = np.stack([bend, spread, curl, normal(0, 5, 4) + curl * normal(-0.03, 0.1)], -1).reshape(count, -1)
    shut = np.clip(rng.uniform(-0.35, 1.1, (count, 1)) + 0.3 * (closed[:, :1] - 0.4), -0.15, 1)
    thumb = shut * [38, 5, 8, 42, 0, 50] + normal([-6, -5, 0, 0, 0, 0], [15, 17, 10, 12, 6, 17], 6)
    return np.clip(np.radians(np.hstack([thumb, fingers])), *_HAND.limits)


def _turns(angles: Floats, rng: np.random.Generator) -> Floats:
    """The bones' rotations (N, 16, 3, 3) in the palm's axes. No real finger bends about just the model's axes."""
    vectors = _HAND.local_vectors(np.hstack([np.zeros((len(angles), 6)), angles]))
    vectors[:, 1:] += rng.normal(0, np.radians(2), vectors[:, 1:].shape)
    turns = to_matrix(vectors)
    for bones in _HAND.generations:
        turns[:, bones] = turns[:, _HAND.parents[bones]] @ turns[:, bones]
    return turns


def _hand_weights(owners: np.ndarray, shares: Floats) -> Floats:
    """(V, 16), from each vertex's bones (V, K), which are -1 beyond the hand."""
    return ((owners[..., None] == np.arange(len(_HEADS))) * shares[..., None]).sum(1)


def avatar_mesh(avatar: Any) -> Mesh:
    """From the benchmark's `Avatar`, in its axes and unit."""
    dyes = np.zeros((len(avatar.points), 4))
    return Mesh(avatar.points, avatar.normals, avatar.uv, dyes, avatar.faces.reshape(-1, 3), avatar.texture)


def from_avatar(avatar: Any) -> Hand:
    names = ["LeftHand", *(f"LeftHand{finger}{k}" for finger in FINGERS for k in (1, 2, 3, 4))]
    bones = {name: max(np.flatnonzero(k >= _HEADS)) for k, name in enumerate(names)} | {"LeftFingerBase": 0}
    owners = np.array([bones.get(name, -1) for name in avatar.names])[avatar.joints]
    *joints, elbow = avatar.rest[[avatar.names.index(name) for name in (*names, "LeftForeArm")]]
    return Hand.cut_from(avatar_mesh(avatar), _hand_weights(owners, avatar.weights), np.array(joints), elbow)


def from_anny(model: Any, rng: np.random.Generator) -> Hand:
    """The hand of a random body of the Anny `model`. It has no texture."""
    traits = {name: rng.beta(1.3, 1.3) for name in model.phenotype_labels} | {"age": rng.uniform(0.3, 1)}
    body, names = model(phenotype_kwargs=traits), model.bone_labels
    points, heads = (body[key][0].numpy().astype(float) for key in ("rest_vertices", "rest_bone_heads"))
    own = ["wrist.L", *(f"finger{finger}-{k}.L" for finger in range(1, 6) for k in (1, 2, 3))]
    bones = {name: k for k, name in enumerate(own)} | {f"metacarpal{k}.L": 0 for k in range(1, 5)}
    owners = np.array([bones.get(name, -1) for name in names])[model.vertex_bone_indices.numpy()]
    weights, joints = _hand_weights(owners, model.vertex_bone_weights.numpy()), np.zeros((21, 3))
    joints[_HEADS] = heads[[names.index(name) for name in own]]
    for finger, tip in enumerate(TIPS):
        flesh = points[weights[:, 3 * finger + 3] > 0.5]
        joints[tip] = flesh[np.linalg.norm(flesh - joints[tip - 1], axis=1).argsort()[-12:]].mean(0)
    faces, dyes = np.asarray(model.faces), np.ones((len(points), 4))
    mesh = Mesh(points, normals_of(points, faces), points[:, :2], dyes, faces, Image.new("RGB", (8, 8), "tan"))
    return Hand.cut_from(mesh, weights, joints, heads[names.index("lowerarm01.L")])
