"""Choose the poses that template banks show: python -m limber.tools.template_poses CORPUS.npz"""

import argparse
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from ..addon.capture.bank_file import POSES
from ..tracking_core.body.articulation import ROTATION
from ..tracking_core.body.skeleton import Skeleton
from ..tracking_core.rotations import compose, to_matrix
from .training.corpus import HELD_OUT

_COUNT = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="what `training.corpus` writes")
    clips = np.load(parser.parse_args().corpus)
    states = np.concatenate([clips[name][::6] for name in clips if name not in HELD_OUT]).astype(float)
    left = to_matrix(states[:, ROTATION])[:, :, 0]
    states[:, ROTATION] = compose(np.outer(-np.arctan2(left[:, 1], left[:, 0]), [0, 0, 1]), states[:, ROTATION])
    states[:, :2] = 0
    joints = Skeleton().pose(states).positions.reshape(len(states), -1)
    middles, groups = kmeans2(joints, _COUNT, minit="++", seed=0)
    commonest_first = np.argsort(-np.bincount(groups))
    np.save(POSES, states[vq(middles[commonest_first], joints)[0]].astype(np.float16))


if __name__ == "__main__":
    main()
