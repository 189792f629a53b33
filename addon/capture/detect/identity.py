"""Who is who, decided over a whole shot by multiple hypotheses.

Tracks are cut into short pieces. In order of time, each piece is either clutter, or someone new, or more of someone who
was seen before, and the cheapest ways to explain all pieces so far are kept. Costs are negative log likelihoods.
People rarely appear or vanish in the middle of the picture, so that outweighs a change of light or of posture.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import add

import numpy as np

from .appearance import ALIKE, UNLIKE, Appearance
from .detector import Detection
from .tracks import Track

_PIECE, _GAP = 0.5, 0.3  # seconds: the longest piece, and the longest gap within one
_HYPOTHESES, _MARGIN = 12, 10.0  # how many are kept, and within what cost of the best
_NEW_PERSON = 2.0
_AT_EDGE, _IN_MIDDLE = 2.5, 5.5  # of appearing or vanishing there
_CHANGES = ((0.2, ALIKE, UNLIKE, 0.85), (0, _NEW_PERSON, 6, 9))  # distances between appearances, and their costs
_CLUTTER = 40.0  # for each second of sure detections
_RECALLED = 8  # people who may come back; those seen least are forgotten


@dataclass(eq=False)
class _Piece:
    track: Track
    entry: float  # the cost of someone appearing at its start
    exit: float

    @cached_property
    def appearance(self) -> Appearance:
        return reduce(add, (seen.appearance for seen in self.track.detections))

    @cached_property
    def sureness(self) -> float:
        return float(np.mean([seen.sureness for seen in self.track.detections]))

    @property
    def seconds(self) -> float:
        return self.track.last.time - self.track.first.time + 0.15


@dataclass(eq=False)
class _Person:
    """A chain of pieces. Hypotheses share those that they agree on."""

    piece: _Piece  # the one that was added last
    earlier: "_Person | None"
    latest: _Piece  # the one that ends last
    appearance: Appearance
    seconds: float
    _joined: dict[_Piece, tuple[float, "_Person"]] = field(default_factory=dict)

    def joined(self, piece: _Piece) -> tuple[float, "_Person"]:
        """The cost of the piece being more of this person, and the person with it."""
        if piece not in self._joined:
            latest = max(self.latest, piece, key=lambda each: each.track.last.time)
            person = _Person(piece, self, latest, self.appearance + piece.appearance, self.seconds + piece.seconds)
            cost = _moving(self.latest, piece) + latest.exit - self.latest.exit
            self._joined = {piece: (cost + self._changing(piece) if cost < np.inf else cost, person)}
        return self._joined[piece]

    def pieces(self) -> Iterator[_Piece]:
        person: _Person | None = self
        while person:
            yield person.piece
            person = person.earlier

    def _changing(self, piece: _Piece) -> float:
        """The cost of looking like the piece, after looking as they lately and as they usually did."""
        distances = np.array([known.distance(piece.appearance) for known in (self.latest.appearance, self.appearance)])
        costs = np.interp(distances, *_CHANGES)
        reliability = np.clip(2.5 * min(piece.sureness, self.latest.sureness), 0.4, 1)
        return float(reliability * (0.75 * costs.min() + 0.25 * costs.max()))


def identify(tracks: Sequence[Track], span: tuple[float, float], size: tuple[int, int]) -> list[Track]:
    """One track for each person in the `span` of seconds, the most prominent first."""
    pieces = [piece for track in tracks for piece in _pieces(track, span, size)]
    hypotheses: list[tuple[float, tuple[_Person, ...]]] = [(0.0, ())]
    for piece in sorted(pieces, key=lambda each: each.track.first.time):
        newcomer = _Person(piece, None, piece, piece.appearance, piece.seconds)
        children = []
        for cost, people in hypotheses:
            children.append((cost + _CLUTTER * piece.seconds * max(piece.sureness, 0.04), people))
            children.append((cost + _NEW_PERSON + piece.entry + piece.exit, (*people, newcomer)))
            for person in _candidates(people, piece):
                extra, longer = person.joined(piece)
                children.append((cost + extra, tuple(longer if each is person else each for each in people)))
        children.sort(key=lambda child: child[0])
        hypotheses = [child for child in children[:_HYPOTHESES] if child[0] < children[0][0] + _MARGIN]
    return sorted((_whole(person, size) for person in hypotheses[0][1]), key=lambda track: -track.prominence)


def _candidates(people: Sequence[_Person], piece: _Piece) -> list[_Person]:
    def claim(person: _Person) -> tuple[bool, float]:
        return piece.track.first.time - person.latest.track.last.time < 3, person.seconds

    ranked = sorted(people, key=claim, reverse=True)
    return [person for rank, person in enumerate(ranked) if rank < _RECALLED or claim(person)[0]]


def _pieces(track: Track, span: tuple[float, float], size: tuple[int, int]) -> Iterator[_Piece]:
    runs: list[list[Detection]] = []
    for seen in (seen for seen in track.detections if span[0] <= seen.time <= span[1]):
        if runs and _continues(runs[-1], seen):
            runs[-1].append(seen)
        else:
            runs.append([seen])
    for run in runs:
        entry = _passing(run[0], size) * min((run[0].time - span[0]) / _PIECE, 1)
        exit = _passing(run[-1], size) * min((span[1] - run[-1].time) / _PIECE, 1)
        yield _Piece(Track(run, size), entry, exit)


def _continues(run: Sequence[Detection], seen: Detection) -> bool:
    soon = seen.time - run[0].time < _PIECE and seen.time - run[-1].time < _GAP
    return soon and seen.appearance.distance(run[-1].appearance) < (ALIKE + UNLIKE) / 2


def _passing(seen: Detection, size: tuple[int, int]) -> float:
    """The cost of appearing or vanishing here. People come and go at the sides."""
    x, y = seen.region.centre
    inside = min(x, size[0] - x, size[1] - y + 0.2 * seen.region.side) / seen.region.side
    return float(np.interp(inside, [0.15, 0.35], [_AT_EDGE, _IN_MIDDLE]))


def _moving(before: _Piece, after: _Piece) -> float:
    """The cost of one body making both pieces, by where they are. It is infinite if they show two at once."""
    gap = after.track.first.time - before.track.last.time
    if gap < 0.01:
        shared = [seen for seen in after.track.detections if seen.time < before.track.last.time + 0.01]
        share = np.mean([before.track.nearest(seen.time).overlaps(seen) for seen in shared])
        return float(2 + 6 * (1 - share)) if share >= 0.5 else np.inf
    found, last = after.track.first.region, before.track.last.region
    places = [last.centre] + [before.track.predict(after.track.first.time, level).centre for level in (False, True)]
    miss = np.linalg.norm(places - found.centre, axis=1).min() / max(last.side, found.side) / (0.08 + 0.4 * gap)
    resized = np.log(found.side / last.side) / (0.25 + 0.3 * gap)
    staying = 0.5 * (miss**2 + resized**2) + 2 * np.log1p(2 * max(gap - 0.15, 0))
    return float(min(staying, before.exit + after.entry))


def _whole(person: _Person, size: tuple[int, int]) -> Track:
    """The person's detections. Where pieces overlap, the surer one stands."""
    pieces = [piece.track for piece in sorted(person.pieces(), key=lambda piece: -piece.sureness)]
    spans = np.array([(piece.first.time, piece.last.time) for piece in pieces])
    kept = []
    for rank, piece in enumerate(pieces):
        rivals = spans[:rank][(spans[:rank, 0] <= piece.last.time) & (spans[:rank, 1] >= piece.first.time)]
        kept += [seen for seen in piece.detections if not any(start <= seen.time <= end for start, end in rivals)]
    return Track(sorted(kept, key=lambda seen: seen.time), size)
