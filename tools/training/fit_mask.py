"""Fit the filter that makes the detector's mask: python -m limber.tools.training.fit_mask CORPUS AVATARS OUT.npy

The detector's own last layers work at twice the size, and take longer than all of the mask before them.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.special import expit

from ...addon.capture.detect.networks import Network
from .filming import film
from .motions import Motions
from .record import crop_about, load_figures, parser_for
from .scenery import Scenery
from .studio import Studio

_PICTURES = 400


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    figures, motions = load_figures(arguments), Motions(arguments.corpus)
    studio, network, rng = Studio(), Network("body_and_mask"), np.random.default_rng(0)
    windows, cover = [], []
    for number in range(_PICTURES):
        motion = motions.draw(rng)
        posed = motion.skeleton.pose(motion.states[:1])
        camera = film(posed.markers, rng, close=False)
        pixels = camera.project(posed.markers, np.arange(1))
        view = posed.rotations[0], posed.positions[0], camera, 0, crop_about(pixels[0], rng)
        studio.dress(figures[number % len(figures)], motion.skeleton, rng)
        *_, features = network(Scenery(pixels, False, rng).around(studio.draw(*view), view[-1]), 0, 1)
        studio.shadow = 0.0
        cover.append(np.asarray(Image.fromarray(studio.draw(*view)[..., 3]).reduce(2))[1:-1:3, 1:-1:3] / 255)
        windows.append(np.moveaxis(sliding_window_view(features, (3, 3), (0, 1))[::3, ::3], 2, -1))
    truth = np.ravel(cover)
    terms = np.column_stack([np.reshape(windows, (len(truth), -1)), np.ones(len(truth))])
    weights = np.zeros(terms.shape[1])
    for _ in range(12):  # logistic regression
        chances = expit(terms @ weights)
        hessian = (terms.T * (chances * (1 - chances))) @ terms + np.eye(len(weights))
        weights += np.linalg.solve(hessian, terms.T @ (truth - chances) - weights)
    print(f"wrong over {np.abs(chances.round() - truth.round()).sum() / truth.sum():.1%} of the figures' area")
    np.save(arguments.out, weights.astype(np.float32))


if __name__ == "__main__":
    main()
