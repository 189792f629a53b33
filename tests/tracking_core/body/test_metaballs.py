import numpy as np
import pytest
from studio import states_at

from limber.tracking_core.body.anatomy import BONE_NAMES, DOF, LENGTHS
from limber.tracking_core.body.flesh import PARTS
from limber.tracking_core.body.metaballs import Physique, SoftBody
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.body.surface import rest_surface


def soft(state, skeleton, physique):
    return SoftBody(skeleton.pose(state), *physique.ellipsoids(skeleton))


def scene(seed):
    rng = np.random.default_rng(seed)
    skeleton, physique = Skeleton(1.7, rng.normal(0, 0.05, len(LENGTHS))), Physique(rng.normal(0, 0.1, len(PARTS)))
    state = states_at(np.array([1.0]), seed)
    return rng, state, skeleton, physique, soft(state, skeleton, physique)


def full_field(body, points):
    """The definition, with no metaball left out."""
    units = np.einsum("mab,mpb->mpa", body.to_unit[0].astype(float), points - body.centres[0, :, None])
    return np.exp(-2 * (units**2).sum(-1)).sum(0)


def on_skin(body, rng):
    points = (body.centres[0].repeat(4, 0) + rng.normal(0, 0.06, (4 * len(body.radii), 3))).T[None]
    for _ in range(30):
        field = body.field(points)
        points = points - np.clip(field.distances, -0.02, 0.02) * field.normals
    return points[..., np.abs(body.field(points).distances[0]) < 1e-5]


@pytest.mark.parametrize("seed", range(3))
def test_zero_distance_is_where_the_whole_field_is_one_half(seed):
    rng, *_, body = scene(seed)
    points = on_skin(body, rng)
    top = points[..., np.argsort(-points[0, 2])[:10]]
    assert points.shape[2] > 100 and len(body.field(top).balls) < len(body.radii) / 2
    assert np.abs(body.field(top).distances).max() < 2e-4
    np.testing.assert_allclose(full_field(body, points[0].T), 0.5, atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_jacobian_by_pose_lengths_and_widths(seed):
    rng, state, skeleton, physique, body = scene(seed)
    points = on_skin(body, rng)
    jacobian = body.field(points).jacobian(np.ones((1, points.shape[2])), with_shape=True)[0]

    def distances(step):
        pose, lengths, widths = np.split(step, [DOF, DOF + len(LENGTHS)])
        moved = soft(skeleton.step(state, pose[None]), skeleton.stepped(lengths), physique.stepped(widths))
        return moved.field(points).distances[0]

    numeric = [(distances(step) - distances(-step)) / 1e-3 for step in 5e-4 * np.eye(len(jacobian))]
    np.testing.assert_allclose(jacobian, numeric, atol=6e-3)


def test_line_search_finds_the_strongest_place_on_each_ray():
    rng, *_, body = scene(0)
    eye = np.array([0.5, -4, 1.3])
    rays = on_skin(body, rng)[0].T - eye
    found = body.field_along(eye[None, :, None], rays.T[None]).points[0].T
    best = np.max([full_field(body, eye + reach * rays) for reach in np.linspace(0.85, 1.15, 200)], 0)
    assert np.quantile(full_field(body, found) / best, 0.1) > 0.98


def test_the_trunk_hides_what_is_behind_it_only():
    body = soft(np.zeros((1, DOF)), Skeleton(), Physique())
    points = np.array([[0, 0.4, 0.2], [0, -0.4, 0.2], [0.4, 0.4, 0.0]]).T[None]
    assert body.hides(np.array([[[0], [-4.0], [0.2]]]), points, 0.02).tolist() == [[True, False, False]]


def test_the_mesh_is_closed_person_sized_and_grows_with_the_widths():
    skeleton = Skeleton(1.8)
    usual, stout = (rest_surface(skeleton, Physique(np.full(len(PARTS), width)), 70) for width in (0, 0.2))
    edges = np.stack([usual.faces, np.roll(usual.faces, 1, 1)], -1).reshape(-1, 2)
    assert set(map(tuple, edges)) == set(map(tuple, edges[:, ::-1]))
    np.testing.assert_allclose([usual.vertices[:, 2].min(), usual.vertices[:, 2].max()], [0, 1.8], atol=0.03)

    def litres(surface):
        return (
            sum(np.linalg.det(surface.vertices[surface.faces[:, half]]).sum() for half in ([0, 1, 2], [0, 2, 3])) / 6e-3
        )

    assert 80 < litres(usual) < 130  # with clothes
    assert litres(stout) > 1.3 * litres(usual)
    left_shin = (usual.vertices[:, 0] > 0.02) & (np.abs(usual.vertices[:, 2] - 0.3) < 0.05)
    assert usual.weights[left_shin, BONE_NAMES.index("LeftLeg")].min() > 0.9
