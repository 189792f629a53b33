"""The template bank's file, and its contact sheet."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import BONES, DOF
from ...tracking_core.errors import InputError
from ...tracking_core.templates.bank import TemplateBank
from .files import ASSETS, replacing
from .store.records import read_record, write_record

SUFFIX = ".limberbank"
VERSION = 2
_KIND = "Limber template bank"
POSES = ASSETS / "template_poses.npy"
_SHEET_COLUMNS, _SHEET_ROWS = 16, 4


def template_poses() -> Floats:
    """States (K, dof) of the default skeleton that span everyday motion, the commonest first. All face -Y."""
    poses: Floats = np.load(POSES).astype(float)
    return poses


def write_bank(path: str | Path, bank: TemplateBank) -> None:
    write_record(Path(path), _KIND, VERSION, bank, compress=True)


def read_bank(path: str | Path) -> TemplateBank:
    bank = read_record(Path(path), _KIND, VERSION, TemplateBank)
    camera = bank.camera
    pictures = (len(np.atleast_1d(bank.states)), *camera.size[::-1])
    shapes = (
        (bank.states.shape[1:], (DOF,)),
        ((camera.focal.shape, camera.centre.shape, camera.distortion.shape), ((2,), (2,), (5,))),
        (camera.positions.shape, (pictures[0], 3)),
        (bank.joints.shape, (pictures[0], len(BONES), 3)),
        (camera.rotations.shape, (pictures[0], 3, 3)),
        (bank.colours.shape, (*pictures, 3)),
        (bank.parts.shape, pictures),
        (bank.depths.shape, pictures),
    )
    if any(found != expected for found, expected in shapes) or not _holds_sense(bank):
        raise InputError(f"{path}: not a {_KIND} file, or damaged")
    if not bank.parts.any():
        raise InputError(f"{path}: its templates are empty; render them again from a character with a mesh")
    return bank


def _holds_sense(bank: TemplateBank) -> bool:
    camera = bank.camera
    numbers = (bank.states, bank.joints, bank.depths, camera.focal, camera.centre, camera.distortion, camera.positions)
    if any(
        each.dtype.kind != "f" or not float(np.abs(each).max(initial=0)) < 1e6 for each in (*numbers, camera.rotations)
    ):
        return False
    if not bank.colours.dtype == bank.parts.dtype == np.uint8 or bank.parts.max(initial=0) > len(BONES):
        return False
    has_bodies = np.ptp(bank.joints, axis=1).any(1).all() and (bank.depths[bank.parts > 0] > 0).all()
    return bool(has_bodies and camera.focal.min() > 0 and np.allclose(np.linalg.det(camera.rotations), 1, atol=0.01))


def write_contact_sheet(path: str | Path, bank: TemplateBank) -> None:
    """A PNG of templates from all through the bank: each one's colour above its parts, which depth shades."""
    chosen = np.linspace(0, len(bank.states) - 1, _SHEET_COLUMNS * _SHEET_ROWS).round().astype(int)
    parts, depths = bank.parts[chosen], bank.depths[chosen].astype(float)
    covered = parts[..., None] > 0
    middles = depths.sum((1, 2), keepdims=True) / np.maximum((parts > 0).sum((1, 2), keepdims=True), 1)
    shades = np.clip(0.75 - 4 * (depths / np.maximum(middles, 1e-6) - 1), 0.3, 1)
    hues = 128 + 127 * np.cos(2.4 * parts[..., None] + np.arange(3) * math.tau / 3)
    tiles = np.where(covered, np.stack([bank.colours[chosen], hues * shades[..., None]]), 48).astype(np.uint8)
    rows = tiles.reshape(2, _SHEET_ROWS, _SHEET_COLUMNS, *tiles.shape[2:]).transpose(1, 0, 3, 2, 4, 5)
    with replacing(Path(path)) as partial:
        Image.fromarray(rows.reshape(2 * _SHEET_ROWS * parts.shape[1], -1, 3)).save(partial, "PNG")
