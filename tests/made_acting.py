"""Hands and faces with a known motion: takes that have them, and what a camera would read of them."""

from dataclasses import replace

import numpy as np
from made_takes import made_take

from limber.tracking_core.body.face import CHANNELS, HEAD_DIRECTIONS
from limber.tracking_core.body.hand import FINGER_ANGLES, HAND_POSES, REST_DIRECTIONS, hand_model
from limber.tracking_core.passes.acting.steering import guides
from limber.tracking_core.readings import Readings
from limber.tracking_core.rotations import swing, to_matrix, unit
from limber.tracking_core.take import Part


def finger_angles(times, side):
    """From flat to a fist and back. The left index finger stays straight."""
    angles = np.outer(0.5 - 0.5 * np.cos(2.6 * times), HAND_POSES["fist"])
    angles[:, np.char.startswith(FINGER_ANGLES, "Index")] *= side
    return angles


def face_channels(times):
    channels = np.zeros((len(times), len(CHANNELS)))
    wave = np.maximum(np.sin(2.6 * times), 0) ** 2
    for name, weight in {"jawOpen": 0.9, "eyeBlinkLeft": 1, "mouthSmileRight": 0.5, "gazeLeft": 0.6}.items():
        channels[:, CHANNELS.index(name)] = weight * wave
    return channels


def acted_take(**changes):
    take = made_take()
    body, sure = take.performances[0], np.ones(len(take.times))
    own = [finger_angles(take.times, 0), finger_angles(take.times, 1), face_channels(take.times)]
    left, right, face = (
        Part(np.hstack(pair), sure) for pair in zip(guides(body.skeleton, body.states), own, strict=True)
    )
    return replace(take, performances=(replace(body, **{"hands": (left, right), "face": face} | changes),))


def hand_points(side, states, height=1.8):
    return hand_model(side, height).pose(states.astype(float)).markers


def finger_degrees(found, true):
    """(T,): the mean angle between the fingers' bones of two hands (T, 21, 3), each in its palm's frame."""

    def bones(points):
        along = unit(points[:, 9] - points[:, 0])
        out = unit(np.cross(along, points[:, 5] - points[:, 17]))
        own = np.diff(points[:, 1:].reshape(-1, 5, 4, 3), axis=2).reshape(-1, 15, 3)[:, 1:]
        return unit(own) @ np.stack([along, out, np.cross(along, out)], -1)

    return np.degrees(np.arccos((bones(found) * bones(true)).sum(-1).clip(-1, 1))).mean(1)


def read(part, times, states, camera, rng, noise=(0.02, 0.02), height=1.8):
    """Readings of the left hand (0), the right (1) or the face (2), noisy across the line of sight and along it."""
    frames = np.arange(len(times))
    if part == 2:
        directions, values = HEAD_DIRECTIONS @ to_matrix(states[:, 3:6]).swapaxes(1, 2), states[:, 6:]
        values = values + rng.normal(0, 0.02, values.shape)
    else:
        turns = hand_model(part, height).pose(states).rotations[:, [0, *range(16)]]
        directions, values = np.einsum("tdab,db->tda", turns, REST_DIRECTIONS[part]), np.zeros((len(times), 4))
    place = camera.to_local(states[:, None, :3], frames)[:, 0]
    directions = directions @ camera.rotations[0].T @ swing(np.array([0, 0, 1.0]), place)
    directions = unit(directions + rng.normal(0, np.array(noise)[[0, 0, 1]], directions.shape))
    sigmas = np.broadcast_to(np.maximum(noise, 0.08), (*directions.shape[:2], 2))
    scales = camera.focal[0] * height / place[:, 2]
    return Readings(
        times, camera.to_pixels(place), scales, np.ones(len(times)), directions, sigmas, values, 0 * values + 0.04
    )
