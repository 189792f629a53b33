"""Numbered files that stand for the frames of a take."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ....tracking_core.errors import InputError
from .numbering import DIGITS, Numbering, numbering_of

_RIVAL = 0.3  # of the longest sequence's length, from which another in its folder may be the one that was meant


@dataclass(frozen=True)
class NumberedFiles:
    files: list[Path]  # in order
    numbering: Numbering  # rising
    warnings: list[str]


def numbered_files(path: Path, suffixes: Collection[str], fps: float) -> NumberedFiles:
    """The files of one sequence. Numbers need no padding, may have gaps, and may be times.

    Args:
        path: Any file of the sequence, or a folder that holds just one.
        suffixes: The extensions to look for, in lower case with the dot.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    try:
        listed = sorted((path if path.is_dir() else path.parent).iterdir())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    # Hidden files include the "._name" companions that macOS leaves on other systems' disks.
    files = [file for file in listed if file.suffix.lower() in suffixes and not file.name.startswith(".")]
    alike = _grouped([file for file in files if DIGITS.search(file.stem)], _pattern)
    if not path.is_dir():
        own = [sequence for group in alike if _pattern(group[0]) == _pattern(path) for sequence in _split(group, fps)]
        holding = (each for each in own if path.name.lower() in {file.name.lower() for file in each.files})
        return next(holding, NumberedFiles([path], Numbering([0]), []))
    sequences = sorted((each for group in alike for each in _split(group, fps)), key=lambda each: -len(each.files))
    if not sequences:
        raise InputError(f"{path}: holds no numbered {', '.join(sorted(suffixes))} files")
    longest, *others = sequences
    if others and len(others[0].files) >= _RIVAL * len(longest.files):
        names = f"{longest.files[0].name} and {others[0].files[0].name}"
        raise InputError(f"{path}: {names} are not of one sequence; give a file of the one that you want")
    if left_out := sorted(set(files) - set(longest.files)):
        more = f" and {len(left_out) - 1} more" if len(left_out) > 1 else ""
        longest.warnings.append(f"{path}: left out {left_out[0].name}{more}, not named like {longest.files[0].name}")
    return longest


def _pattern(file: Path) -> str:
    return DIGITS.sub("/", file.stem.lower())


def _grouped(files: Sequence[Path], key: Callable[[Path], Hashable]) -> list[list[Path]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())


def _split(files: Sequence[Path], fps: float) -> Iterator[NumberedFiles]:
    """The sequences among files that differ only in their numbers and extensions."""
    if numbering := numbering_of([file.stem for file in files], fps):
        numbers, ordered = zip(*sorted(zip(numbering.numbers, files, strict=True)), strict=True)
        yield NumberedFiles(list(ordered), Numbering(list(numbers), numbering.tick), [])
        return
    numbers_of = {file: DIGITS.findall(file.stem) for file in files}
    variety = [len(set(column)) for column in zip(*numbers_of.values(), strict=True)]
    # They are told apart by the number that changes least, as a camera's does, or else by extension or padding.
    changing = sorted((count, place) for place, count in enumerate(variety) if count > 1)
    keys: list[Callable[[Path], Hashable]] = [
        lambda file: len(changing) > 1 and numbers_of[file][changing[0][1]],
        lambda file: file.suffix,
        lambda file: len(file.stem),
        lambda file: file.name,
    ]
    for group in next(groups for key in keys if len(groups := _grouped(files, key)) > 1):
        yield from _split(group, fps)
