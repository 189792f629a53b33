"""What tracking needs of a bank's character: its proportions, its build and its template."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..body.anatomy import BONE_NAMES, DOF, LENGTHS, both_sides
from ..body.articulation import POSITION
from ..body.metaballs import PHYSIQUE, SIZES, Physique
from ..body.skeleton import Skeleton
from ..cameras.camera import Camera
from ..evidence.depth import DepthPoints
from ..evidence.interface import BODY, camera_key
from ..evidence.skin import Tolerance
from ..evidence.user.anchor import Anchor
from ..evidence.user.joints import GivenJoints
from ..rotations import unit
from ..sensing.clouds import Cloud, Clouds
from ..sensing.outlines import spread_evenly
from ..sensing.pictures import in_sigmas, tones_of
from ..solvers.smoother import BlockPrior, Estimate, Smoother
from .bank import TemplateBank
from .samples import SPACING, Template

_STUDIED, _POINTS = 96, 120  # renders that the shape and the template are taken from, and points of each for the shape
_CHAIN = [BONE_NAMES.index("Left" + name) for name in ("Foot", "Leg", "UpLeg")]
_HIPS = [BONE_NAMES.index(name) for name in both_sides("UpLeg")]


def height_of(joints: Floats) -> float:
    """About the height of a person with these bones' heads (J, 3), from their leg and their trunk."""
    leg = np.linalg.norm(np.diff(joints[_CHAIN], axis=0), axis=1).sum()
    shoulders = joints[[BONE_NAMES.index(name) for name in both_sides("Arm")]]
    return float(leg + np.linalg.norm(shoulders.mean(0) - joints[_HIPS].mean(0))) / 0.763


@dataclass(frozen=True)
class Character:
    skeleton: Skeleton
    physique: Physique
    template: Template | None  # None where the bank's colours mean nothing

    @classmethod
    def of(cls, bank: TemplateBank, height: float | None = None) -> "Character":
        """The bank's character, scaled to `height` if that is given."""
        shown = np.flatnonzero(bank.parts.any((1, 2)))
        own_height = max(height_of(joints) for joints in bank.joints[shown[:100:4]])  # at its straightest
        zoom = (height or own_height) / own_height
        camera = replace(bank.camera, positions=zoom * bank.camera.positions)
        states = bank.states.astype(float)
        states[:, POSITION] = zoom * bank.joints[:, _HIPS].mean(1)

        studied = shown[spread_evenly(len(shown), _STUDIED)]
        pixels = np.stack(np.meshgrid(*map(np.arange, camera.size)), -1)
        points = camera.rays(pixels) * zoom * bank.depths[studied, ..., None].astype(float)
        masks = bank.parts[studied] > 0
        shared = {BODY: Skeleton(zoom * own_height), PHYSIQUE: Physique(), camera_key(0): _some(camera, studied)}
        estimate = _fitted(Estimate(states[studied], shared), zoom * bank.joints[studied], points, masks)
        template = _template(estimate, points, bank.parts[studied], bank.colours[studied]) if bank.coloured else None
        return cls(estimate.shared[BODY], estimate.shared[PHYSIQUE], template)


def _some(camera: Camera, poses: Ints) -> Camera:
    return replace(camera, rotations=camera.rotations[poses], positions=camera.positions[poses])


def _fitted(estimate: Estimate, joints: Floats, points: Floats, masks: Bools) -> Estimate:
    """Our skeleton and metaballs, fitted to the character's joints (K, J, 3) and rendered points (K, S, S, 3)."""
    skeleton, nothing = estimate.shared[BODY], np.zeros(0)
    clouds = {
        k: Cloud(
            each[mask][spread_evenly(mask.sum(), _POINTS)].astype("f4"),
            np.array(0.16 * skeleton.height**2),
            nothing,
            nothing,
        )
        for k, (each, mask) in enumerate(zip(points, masks, strict=True))
    }
    # A rig whose shoulders sit elsewhere than ours is matched by a lasting bend of the spine and collar bones.
    near = Anchor(estimate.states, 0 * estimate.states, np.full(DOF, 5.0))
    lengths = {BODY: BlockPrior(skeleton, np.eye(len(LENGTHS)) / 0.1)}
    estimate = Smoother([GivenJoints(joints), near], lengths).solve(estimate, 5)
    surface = DepthPoints(0, Clouds.of(clouds, len(clouds)), Tolerance(0.015, 0.1, 3))
    sizes = {PHYSIQUE: BlockPrior(Physique(), np.eye(SIZES) / 0.1)}
    return Smoother([surface], sizes, held=range(len(joints))).solve(estimate, 8)


def _template(estimate: Estimate, points: Floats, parts: np.ndarray, colours: np.ndarray) -> Template:
    """The renders' pixels, carried back onto the bones that they show. Skin faces where it was mostly seen from."""
    camera, posed, found = estimate.shared[camera_key(0)], estimate.shared[BODY].pose(estimate.states), []
    for k, mask in enumerate(parts > 0):
        rays, bones = points[k][mask] @ camera.rotations[k], parts[k][mask].astype(int) - 1
        world = (camera.positions[k] + rays - posed.positions[k, bones], unit(-rays))
        local = [np.einsum("pab,pa->pb", posed.rotations[k, bones], vectors) for vectors in world]
        found.append((bones, *local, in_sigmas(tones_of(colours[k][mask]))))
    bones, offsets, gazes, tones = map(np.concatenate, zip(*found, strict=True))
    template = Template.of_points(bones, offsets, gazes, tones, SPACING * estimate.shared[BODY].height)
    return replace(template, shading=3.0)  # The renders are unlit.
