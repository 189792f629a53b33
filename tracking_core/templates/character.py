"""What tracking needs of a bank's character: its proportions, its template, and its renders as seeds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..arrays import Bools, Floats, Ints
from ..body.anatomy import BONE_NAMES, DOF, LENGTHS, both_sides
from ..body.articulation import JOINTS, POSITION, ROTATION
from ..body.metaballs import PHYSIQUE, SIZES, Physique
from ..body.skeleton import Skeleton
from ..cameras.camera import Camera
from ..evidence.depth import DepthPoints
from ..evidence.interface import BODY, camera_key
from ..evidence.skin import Tolerance
from ..evidence.user.anchor import Anchor
from ..evidence.user.joints import GivenJoints
from ..rotations import compose, swing, to_vector, unit
from ..sensing.clouds import Cloud, Clouds
from ..sensing.outlines import spread_evenly
from ..sensing.pictures import in_sigmas, tones_of
from ..solvers.smoother import BlockPrior, Estimate, Smoother
from .bank import TemplateBank
from .samples import SPACING, Template

_STUDIED, _POINTS = 96, 120  # renders that the shape and the template are taken from, and points of each for the shape
_GRID = np.stack(np.meshgrid(np.linspace(-1.5, 1.5, 24), np.linspace(-1.9, 1.9, 24)), -1)  # in roots of the area
_CHAIN = [BONE_NAMES.index("Left" + name) for name in ("Foot", "Leg", "UpLeg")]
_HIPS = [BONE_NAMES.index(name) for name in both_sides("UpLeg")]


@dataclass(frozen=True)
class MaskShape:
    """A mask with its place and size taken out, to compare with others."""

    middle: Floats  # (2,) pixels
    size: Floats  # (): the root of its area, in pixels
    shape: Floats  # (24, 24), blurred
    is_whole: bool  # false where the picture's edge cuts it

    @classmethod
    def of(cls, mask: Bools, zoom: float = 1.0) -> "MaskShape":
        """Of a mask (H, W), each of whose pixels is `zoom` of the picture's."""
        rows, columns = np.nonzero(mask)
        middle, size = np.array([columns.mean(), rows.mean()]), np.sqrt(len(rows))
        shape = ndimage.map_coordinates(mask.view(np.uint8), (middle + size * _GRID).T[::-1], np.float32, order=0)
        is_whole = not (mask[[0, -1]].any() or mask[:, [0, -1]].any())
        return cls((middle + 0.5) * zoom - 0.5, size * zoom, ndimage.gaussian_filter(shape, 0.8), is_whole)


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
    states: Floats  # (N, dof): those of the bank's renders
    camera: Camera  # with N poses
    shapes: list[MaskShape]  # of the N renders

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
        states[:, JOINTS] += (estimate.states - states[studied])[:, JOINTS].mean(0)
        shapes = [MaskShape.of(parts > 0) for parts in bank.parts[shown]]
        skeleton, physique = estimate.shared[BODY], estimate.shared[PHYSIQUE]
        return cls(skeleton, physique, template, states[shown], _some(camera, shown), shapes)

    def matches(self, shape: MaskShape, camera: Camera, count: int, zoom: float = 1.0) -> Floats:
        """States (count, dof) of the renders most like a mask, standing where `camera` would see them as that mask.

        They are for a body `zoom` times the character's size.
        """
        misfits = ((np.array([each.shape for each in self.shapes]) - shape.shape) ** 2).sum((1, 2))
        best = np.argsort(misfits)[:count]
        middles, sizes = (np.array([getattr(self.shapes[k], name) for k in best]) for name in ("middle", "size"))
        rotations, eyes = self.camera.pose_at(best)
        then = np.einsum("na,nab->nb", self.camera.rays(middles), rotations)
        now = camera.rays(shape.middle) @ camera.rotations[0]
        depths = self.camera.to_local(self.states[best, None, POSITION], best)[:, 0, 2:]
        # Only the heading turns, as the renders' poses stand upright whatever the camera's pitch.
        turns = swing(unit(then * [1, 1, 0]), unit(now * [1, 1, 0])[None].repeat(len(best), 0))
        about_middle = np.einsum("nab,nb->na", turns, self.states[best, POSITION] - eyes - depths * then)
        distances = depths * sizes[:, None] / self.camera.focal[0] * camera.focal[0] / shape.size
        states = self.states[best]
        states[:, POSITION] = camera.positions[0] + zoom * (distances * now + about_middle)
        states[:, ROTATION] = compose(to_vector(turns), states[:, ROTATION])
        return states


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
