"""DeepLabCut's CSV: rows of headings for individuals, body parts and coordinates, then a row for each frame."""

import csv
import re
from pathlib import Path

import numpy as np

from ....tracking_core.errors import InputError
from ..files import read_text
from ..media.numbering import Numbering
from .keypoint_json import Listing

_DELIMITER = re.compile(r'(?i)\bx[" ]*([,;\t|])[" ]*y[" ]*\1')
_LABELS: tuple[str, ...] = ("individuals", "bodyparts", "coords")
_MOST_HEADINGS = 20  # rows, with any title
_COORDINATES = ("x", "y", "likelihood")
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")

Row = tuple[int, list[str]]  # its line, and its cells


def read_deeplabcut(path: Path) -> Listing:
    headings, rows, decimal_mark = _table(path)
    width = len(headings["coords"])
    individuals = headings.get("individuals", [""] * width)
    columns = {
        key: column
        for column, key in enumerate(zip(individuals, headings["bodyparts"], headings["coords"], strict=False))
        if key[2] in _COORDINATES
    }
    people, parts = (list(dict.fromkeys(key[level] for key in columns)) for level in (0, 1))
    if {key[2] for key in columns} != set(_COORDINATES) or len(columns) % 3:
        raise InputError(f"{path}: each body part needs one column each of {', '.join(_COORDINATES)}")
    values = np.array(
        [_numbers(path, row, [headings["coords"].index("coords"), *columns.values()], decimal_mark) for row in rows]
    )
    values = values.reshape(len(rows), len(columns) + 1)
    numbers = values[:, 0]
    if not ((numbers >= 0) & (numbers < 1e18) & (numbers == np.rint(numbers))).all() or len(set(numbers)) < len(rows):
        raise InputError(f"{path}: each row must start with a frame number of its own")
    points = np.full((len(rows), len(people), len(parts), 3), np.nan)
    for (person, part, coordinate), column in zip(columns, values.T[1:], strict=True):
        points[:, people.index(person), parts.index(part), _COORDINATES.index(coordinate)] = column
    return Listing(Numbering(numbers.astype(np.int64).tolist()), [list(frame) for frame in points], parts)


def _table(path: Path) -> tuple[dict[str, list[str]], list[Row], str]:
    """The headings by their label, the rows under them, and the decimal mark that may stand for a point."""
    text = read_text(path)
    delimiter = found[1] if (found := _DELIMITER.search(text[:1_000_000])) else ","
    reader = csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, cells) for row in reader if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num} cannot be read ({error})") from error
    top = [[cell.lower() for cell in cells] for _, cells in rows[:_MOST_HEADINGS]]
    headings = {label: cells for cells in top for label in _LABELS if label in cells}
    for label in ("bodyparts", "coords"):
        if label not in headings:
            raise InputError(f"{path}: not DeepLabCut's CSV; it has no row labelled {label!r}")
    return headings, rows[top.index(headings["coords"]) + 1 :], "." if delimiter == "," else ","


def _numbers(path: Path, row: Row, columns: list[int], decimal_mark: str) -> list[float]:
    line, cells = row
    numbers = []
    for column in columns:
        cell = cells[column] if column < len(cells) else ""
        try:
            numbers.append(np.nan if cell.lower() in _MISSING else float(cell.replace(decimal_mark, ".")))
        except ValueError:
            raise InputError(f"{path}: line {line} has {cell[:40]!r} where a plain number should be") from None
    return numbers
