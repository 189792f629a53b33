"""From footage to its shots, and the keypoints of the people in each, remembered between runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.observations import Keypoints
from ....tracking_core.progress import Report, ignore
from ..media.footage import Footage, open_footage
from ..media.frame import Frame
from ..stage.camera_motion import Thumbnails
from ..store.cache import cached
from .appearance import ALIKE
from .blazepose import MASK_SIZE, keypoints_of
from .cuts import Cuts
from .detector import Detection, Detector
from .filling import Filler, Watcher
from .follower import Follower
from .identity import identify
from .pace import Pace
from .people import Detections, Masks, Person, nobody_at, nobody_in, with_subject
from .resuming import resuming_detector
from .searching import person_at
from .tracks import Track

VERSION = 10  # raise it when the same footage would give other detections, so that cached ones are not reused
_LEAST_PROMINENCE = 0.02  # against the subject's; anyone with less is a bystander
_LEAST_SURENESS = 0.25  # in the surest stretch of someone who is really there
_SHORTEST_SHOT = 0.5  # seconds
_LIFELESS = 0.02  # the share of its prominence that is left to a figure whose pixels never change


@dataclass(frozen=True)
class Wanted:
    """Whom to find.

    Attributes:
        people: How many, or None for everyone. Their rivals are given too, more coarsely.
        subject: A pixel x, y on the first of them, and the seconds at which.
        cuts: Whether the footage may have several shots.
    """

    people: int | None = 1
    subject: tuple[float, ...] = ()
    cuts: bool = True


_ONE_PERSON, _EVERY_FRAME = Wanted(), Pace()


@dataclass(frozen=True)
class _Shots:
    shots: tuple[Detections, ...]


def detect_shots(
    footage: Footage,
    indices: np.ndarray,
    wanted: Wanted = _ONE_PERSON,
    pace: Pace = _EVERY_FRAME,
    cache: str | Path | None = None,
    report: Report = ignore,
    watcher: Watcher | None = None,
) -> tuple[Detections, ...]:
    """Find and follow the people in some frames of `footage`. Shots with nobody in them are left out.

    Args:
        indices: The frames to look at, from `Footage.select`.
        pace: The keypoints have no rows for the frames that it passes over.
        cache: A folder in which to keep the result, and to look for it first.
        watcher: Told of the wanted people's detections, unless the result comes from the cache.

    Raises:
        InputError: If nobody is found, or nobody at the subject's pixel.
    """

    def detect() -> _Shots:
        with resuming_detector(cache, footage.files, VERSION, pace.has_mask) as detector:
            return _Shots(_Pass(detector, footage, indices, wanted, pace, watcher).shots(report))

    settings = (VERSION, footage.times[indices].tobytes().hex(), wanted, pace)
    shots = cached(cache, footage.files, settings, _Shots, detect).shots
    if not shots:
        raise nobody_in(footage.info.path)
    return shots


def subject_keypoints(path: str | Path, cache: str | Path | None = None) -> Keypoints:
    """The most prominent person's keypoints through a whole video."""
    footage = open_footage(path)
    return detect_shots(footage, footage.select(), Wanted(cuts=False), cache=cache)[0].people[0].keypoints


class _Pass:
    """Once through the footage, and again over the frames in which the wrong person was given the full pace."""

    def __init__(
        self,
        detector: Detector,
        footage: Footage,
        indices: np.ndarray,
        wanted: Wanted,
        pace: Pace,
        watcher: Watcher | None,
    ) -> None:
        self._footage, self._indices, self._wanted, self._pace = footage, indices, wanted, pace
        self._size = (footage.info.width, footage.info.height)
        self._thumbnails, self._cuts = Thumbnails(footage.info), Cuts()
        self._filler = Filler(detector, pace, watcher)
        self._due: dict[int, bool] = {}  # by the index of each frame that could be decoded
        self._subject = self._pointed_at(detector) if wanted.subject else None
        self._follower = Follower(detector, footage.info, wanted.people, pace, self._subject)

    def shots(self, report: Report) -> tuple[Detections, ...]:
        for frame in self._follower.follow(self._watched(report)):
            self._filler.fill(frame, self._follower.wanted(frame.time))
        self._filler.finish()
        whole = self._footage.times[self._indices[[0, -1]]].tolist()
        spans = self._cuts.shots(self._follower.tracks) if self._wanted.cuts else [whole]
        casts = {
            (first, last): self._cast(first, last)
            for first, last in spans
            if last - first >= min(_SHORTEST_SHOT, max(end - start for start, end in spans))
        }
        self._fill_again(casts)
        shots = [self._detections(cast, span) for span, cast in casts.items() if cast]
        return tuple(shots) if len(spans) > 1 else tuple(replace(shot, span=()) for shot in shots)

    def _pointed_at(self, detector: Detector) -> Detection:
        *pixel, time = self._wanted.subject
        nearest = self._indices[np.abs(self._footage.times[self._indices] - time).argmin(keepdims=True)]
        for frame in self._footage.frames(nearest):
            if seen := person_at(detector, frame, np.array(pixel)):
                return seen
        raise nobody_at(self._footage.info.path, pixel, time)

    def _watched(self, report: Report) -> Iterator[Frame]:
        for count, frame in enumerate(self._footage.frames(self._indices)):
            report(count / len(self._indices))
            self._thumbnails.watch(frame)
            self._cuts.watch(frame)
            self._due[frame.index] = self._pace.is_due(frame)
            yield frame

    def _cast(self, first: float, last: float) -> list[Track]:
        """The people in a shot, the subject first."""
        everyone = identify(self._follower.tracks, (first, last), self._size)
        cast = [track for track in everyone if _can_be_made_out(track)]
        for track in cast if len(cast) > 1 else ():
            if not self._thumbnails.show_life(_keypoints(track)):
                track.prominence *= _LIFELESS
        cast.sort(key=lambda track: -track.prominence)
        cast[1:] = [track for track in cast[1:] if _counts_beside(track, cast[0])]
        if subject := self._subject_among(everyone):
            cast = [subject, *(track for track in cast if track is not subject)]
        return cast

    def _subject_among(self, people: Sequence[Track]) -> Track | None:
        """Whoever was pointed at, or in another shot, whoever looks like them."""
        if not (subject := self._subject) or not people:
            return None

        def unlikeness(track: Track) -> float:
            near = track.nearest(subject.time)
            there = abs(near.time - subject.time) < 0.3 and near.overlaps(subject)
            return near.appearance.distance(subject.appearance) - there

        return next((track for track in sorted(people, key=unlikeness) if unlikeness(track) < ALIKE), None)

    def _fill_again(self, casts: Mapping[tuple[float, float], Sequence[Track]]) -> None:
        """Each shot's wanted people, in the frames that they lack."""
        lacking: dict[int, list[Track]] = {}
        for (first, last), cast in casts.items():
            for index, track in product(self._between(first, last), cast[: self._wanted.people]):
                if self._filler.crop_for(track, self._footage.times[index], self._due[index]):
                    lacking.setdefault(index, []).append(track)
        if sum(self._due[index] for index in lacking) > 1:  # Less is not worth decoding for.
            for frame in self._footage.frames(np.array(list(lacking))):
                self._filler.fill(frame, lacking[frame.index])
            self._filler.finish()

    def _between(self, first: float, last: float) -> list[int]:
        return [index for index in self._due if first <= self._footage.times[index] <= last]

    def _detections(self, cast: Sequence[Track], span: tuple[float, float]) -> Detections:
        due = self._footage.times[[index for index in self._between(*span) if self._due[index]]]
        count = self._wanted.people or len(cast)
        people = [person_of(track, due) for track in cast[:count]]
        people += [Person(_keypoints(track).at(due, bridge=0.45), track.prominence) for track in cast[count:]]
        moves = self._thumbnails.show_motion([person.keypoints for person in people], span)
        found = Detections(tuple(people), tuple(self._footage.warnings), moves, span)
        return with_subject(found, 0) if self._subject else found


def _can_be_made_out(track: Track) -> bool:
    """The network also finds people in furniture, shadows and close-ups of limbs, but never their joints."""
    sureness = np.array([seen.sureness for seen in track.detections])
    window = min(len(sureness), 8)
    return len(sureness) > 1 and np.convolve(sureness, np.ones(window), "valid").max() / window > _LEAST_SURENESS


def _counts_beside(track: Track, subject: Track) -> bool:
    sure = np.mean([not seen.is_weak for seen in track.detections]) > 0.2
    return bool(sure and track.prominence > _LEAST_PROMINENCE * subject.prominence)


def _keypoints(track: Track) -> Keypoints:
    return keypoints_of(np.array([seen.time for seen in track.detections]), [seen.located for seen in track.detections])


def person_of(track: Track, due: Floats) -> Person:
    """With an empty row for each of the `due` times at which they were not found."""
    seen = _keypoints(track)
    times = np.union1d(seen.times, due)

    def with_gaps(column: np.ndarray) -> np.ndarray:
        values = np.zeros((len(times), *column.shape[1:]), np.float32)
        values[times.searchsorted(seen.times)] = column
        return values

    assert seen.relative is not None
    keypoints = Keypoints(times, with_gaps(seen.pixels), with_gaps(seen.confidence), with_gaps(seen.relative))
    masked = [each for each in track.detections if each.landmarks.mask is not None]
    masks = Masks(
        np.array([each.time for each in masked]),
        np.array([replace(each.crop, mirrored=False).matrix(MASK_SIZE) for each in masked]),
        np.array([each.landmarks.mask for each in masked]),
    )
    return Person(keypoints, track.prominence, masks if masked else None)
