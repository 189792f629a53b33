import numpy as np
import pytest
from PIL import Image, ImageDraw

from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.cameras.lines import background_of
from limber.tracking_core.cameras.vanishing import fit_tilt, tilt_of, tilted
from limber.tracking_core.rotations import to_matrix

NOBODY, SIZE = np.empty((0, 4)), (720, 480)


def room(pitch, roll, zoom, rng):
    """A picture of edges along the three axes of a room that is turned by 35 degrees."""
    usual = Camera.usual(SIZE)
    camera = Camera(SIZE, usual.focal * np.exp(zoom), usual.centre, rotations=tilted(pitch, roll)[None])
    picture = Image.new("L", (4 * SIZE[0], 4 * SIZE[1]), 60)
    for axis in np.tile(to_matrix(np.array([0, 0, 0.6])).T, (9, 1)):
        middle = 5 * camera.rays(rng.uniform(0.1, 0.9, 2) * SIZE) @ camera.rotations[0]
        ends = camera.project(np.array([[middle - 0.6 * axis, middle + 0.6 * axis]]), np.zeros(1, int))[0]
        ImageDraw.Draw(picture).line((4 * ends + 1.5).ravel().tolist(), 200, 14)
    return np.asarray(picture.reduce(4))


@pytest.mark.parametrize("seed", range(5))
def test_a_room_s_edges_mend_a_guess_of_the_tilt_and_the_lens(seed):
    rng = np.random.default_rng(seed)
    pitch, roll, zoom = rng.uniform(-0.4, -0.1), rng.normal(0, 0.03), rng.uniform(0.15, 0.4)
    lines = background_of(0, room(pitch, roll, zoom, rng), NOBODY, 1)
    ends, guess = Camera.usual(SIZE).rays(lines.lines)[..., :2], np.array([pitch + 0.15, 0, 0])
    found = fit_tilt(ends, lines.sigmas, lines.trust, guess, np.array([0.15, 0.12, 0.3]))
    assert found.mean[:2] == pytest.approx([pitch, roll], abs=np.radians(1.5))
    assert found.mean[2] == pytest.approx(zoom, abs=0.07)


def test_with_no_lines_the_guess_stands():
    guess, nothing = np.array([-0.2, 0, 0.1]), np.zeros(0)
    found = fit_tilt(np.zeros((0, 2, 2)), nothing, nothing, guess, np.full(3, 0.1))
    assert found.mean == pytest.approx(guess, abs=0.01)


def test_letterbox_bars_and_people_give_no_lines():
    picture = np.full(SIZE[::-1], 120, np.uint8)
    picture[:60], picture[150:400, 300:360] = 0, 250
    assert len(background_of(0, picture, NOBODY, 1).lines) == 4
    assert len(background_of(0, picture, np.array([[280, 130, 380, 420]]), 1).lines) == 0


def test_tilts_come_back_from_their_rotations():
    for angles in np.random.default_rng(0).uniform(-1.5, 1.5, (20, 2)):
        assert tilt_of(tilted(*angles)[:, 2]) == pytest.approx(angles)
