"""Who is who across views, and when each view starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats
from .epipolar import Matches, Rays
from .synchronisation import align_motion, refine_offset

WORST_MISFIT = 4.0  # of two views of one person; see `Matches.misfit`


@dataclass(frozen=True)
class Pairing:
    """How a second view relates to the first."""

    offset: float  # seconds by which it starts later
    partners: dict[int, int]  # for a person of the first view, the same person in the second
    misfit: float  # of the pair that fits best


def pair_views(
    first: Sequence[Rays],
    second: Sequence[Rays],
    known: Floats | None = None,
    given: float | None = None,
    heard: float | None = None,
    expected: float | None = None,
) -> Pairing:
    """Match the people of two views by their motion.

    Args:
        known: The cameras' F (3, 3), if they are calibrated.
        given: The offset, if it is certain.
        heard: The offset by the sound, which narrows the search.
        expected: An offset to prefer if the motion allows it.
    """
    candidates = list(product(range(len(first)), range(len(second))))
    near = heard if given is None else given
    alignments = {(a, b): align_motion(first[a], second[b], known, near) for a, b in candidates}
    if near is None and expected is not None:
        nearby = {(a, b): align_motion(first[a], second[b], known, expected) for a, b in candidates}
        clarities = [max(alignment.clarity for alignment in found.values()) for found in (nearby, alignments)]
        alignments = nearby if clarities[0] > 0.7 * clarities[1] else alignments
    # Any two people who stand still fit some pair of cameras, so the first pair is the one that moves most alike.
    anchor = max(candidates, key=lambda pair: alignments[pair].clarity)
    offset = alignments[anchor].offset if given is None else given
    matches = {(a, b): Matches.of(first[a], second[b], offset) for a, b in candidates}

    def misfit(pair: tuple[int, int]) -> float:
        matrix = (matches[anchor] + matches[pair]).fit() if known is None else known
        return max(matches[pair].misfit(matrix), matches[anchor].misfit(matrix))

    partners, worst = dict([anchor]), min(WORST_MISFIT, 4.5 * matches[anchor].misfit(known))
    for cost, (a, b) in sorted((misfit(pair), pair) for pair in candidates if not np.any(np.equal(pair, anchor))):
        if cost < worst and a not in partners and b not in partners.values():
            partners[a] = b
    if given is None:
        pairs = [(first[a], second[b]) for a, b in partners.items()]
        offset = refine_offset(pairs, offset, known, expected if heard is None else heard)
    misfits = (Matches.of(first[a], second[b], offset).misfit(known) for a, b in partners.items())
    return Pairing(offset, partners, min(misfits))
