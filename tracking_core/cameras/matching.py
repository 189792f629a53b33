"""Who is who across views, and when each view starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats
from .epipolar import Matches, Rays
from .synchronisation import align_motion, refine_offset

WORST_MISFIT = 4.0  # of two views of one person; see `Matches.misfit`
_CHANCE_MISFIT = 1.8  # about the least that unrelated motions give

Pair = tuple[int, int]  # a person of the first view, and one of the second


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
    near = heard if given is None else given
    guesses = _guesses(first, second, known, near)
    if near is None and expected is not None:
        guesses += _guesses(first, second, known, expected)
    # Any two people who stand still fit some pair of cameras, so a guess is judged by all the people that it explains.
    outcomes = [_grown(first, second, anchor, offset if given is None else given, known) for anchor, offset in guesses]
    _, offset, partners = max(outcomes, key=lambda outcome: outcome[0])
    if given is None:
        pairs = [(first[a], second[b]) for a, b in partners.items()]
        offset = refine_offset(pairs, offset, expected if heard is None else heard)
    misfits = (Matches.of(first[a], second[b], offset).misfit(known) for a, b in partners.items())
    return Pairing(offset, partners, min(misfits))


def _guesses(
    first: Sequence[Rays], second: Sequence[Rays], known: Floats | None, near: float | None
) -> list[tuple[Pair, float]]:
    """The few pairs of people who move most alike, each with the offset at which they do."""
    pairs = product(range(len(first)), range(len(second)))
    alignments = {(a, b): align_motion(first[a], second[b], known, near) for a, b in pairs}
    return [(pair, alignments[pair].offset) for pair in sorted(alignments, key=lambda p: -alignments[p].clarity)[:4]]


def _grown(
    first: Sequence[Rays], second: Sequence[Rays], anchor: Pair, offset: float, known: Floats | None
) -> tuple[float, float, dict[int, int]]:
    """How much is explained if the `anchor` is one person at `offset`; that offset; and who is then who."""
    pairs = [pair for pair in product(range(len(first)), range(len(second))) if not np.equal(pair, anchor).any()]
    matches = {(a, b): Matches.of(first[a], second[b], offset) for a, b in (anchor, *pairs)}
    misfits = {anchor: matches[anchor].misfit(known)}
    worst = min(WORST_MISFIT, 4.5 * misfits[anchor])
    for pair in pairs:
        matrix = (matches[anchor] + matches[pair]).fit() if known is None else known
        misfits[pair] = max(matches[pair].misfit(matrix), matches[anchor].misfit(matrix))
    partners = dict([anchor])
    for a, b in sorted(pairs, key=misfits.__getitem__):
        if misfits[a, b] < worst and a not in partners and b not in partners.values():
            partners[a] = b
    # Weighted by the seconds for which each pair is seen.
    explained = sum(
        matches[pair].seconds * np.log1p((_CHANCE_MISFIT / misfits[pair]) ** 4) for pair in partners.items()
    )
    return float(explained), offset, partners
