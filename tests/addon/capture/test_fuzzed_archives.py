"""Takes and banks that are whole as archives, but hold what Limber never writes."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from limber.addon.capture.bank_file import read_bank
from limber.addon.capture.cli import main
from limber.tracking_core.errors import InputError
from limber.tracking_core.templates.character import Character

STORED = Path(__file__).parents[2] / "stored" / "version_1"
JUNK = [None, -1, 0, 1e-300, 1e300, 10**30, float("nan"), float("inf"), "", "times", "\0", [], {}, [[]], True]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in content.items():
            archive.writestr(name, member)
    return path


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def places(value):
    """Every table or list inside a value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damaged(content, rng):
    name = "header.npy" if rng.random() < 0.6 else rng.choice(sorted(content))
    array = np.load(io.BytesIO(content[name]))
    if name == "header.npy":
        header = json.loads(array.tobytes())
        table, key = (found := list(places(header)))[rng.integers(len(found))]
        table[key] = JUNK[rng.integers(len(JUNK))]
        return content | {name: saved(np.frombuffer(json.dumps(header).encode(), np.uint8))}
    changes = [array[:0], array[1:], array[..., None], array.ravel()[0], np.zeros_like(array), array > 0]
    changes += [np.full(array.shape, value) for value in (np.inf, -np.inf, 1e300, "x")]
    return content | {name: saved(changes[rng.integers(len(changes))])}


@pytest.mark.parametrize("name", ["one_view.limber", "body.limberbank"])
def test_an_array_that_is_declared_huge(tmp_path, capsys, name):
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**6)}
    )
    content = members(STORED / name)
    path = write(tmp_path / name, content | {next(each for each in content if "states" in each): file.getvalue()})
    if name.endswith("bank"):
        with pytest.raises(InputError, match="not a Limber template bank file, or damaged"):
            read_bank(path)
    else:
        assert main(["export", str(path), "-o", str(tmp_path / "a.bvh")]) == 2
        assert capsys.readouterr().err == f"limber: {path}: not a Limber take file, or damaged\n"


@pytest.mark.filterwarnings("error")
def test_a_damaged_take_exports_finite_numbers_or_gets_one_line(tmp_path, capsys):
    assert main(["export", str(STORED / "one_view.limber"), "-o", str(tmp_path / "a.limber")]) == 0
    content, rng, statuses = members(tmp_path / "a.limber"), np.random.default_rng(0), set()
    outputs = ["-o", str(tmp_path / "a.trc"), "--save-calibration", str(tmp_path / "a.toml")]
    for _ in range(150):
        status = main(["export", str(write(tmp_path / "a.limber", damaged(content, rng))), *outputs])
        assert len(capsys.readouterr().err.splitlines()) == status / 2
        assert status or np.isfinite(np.loadtxt(tmp_path / "a.trc", skiprows=6)).all()
        statuses.add(status)
    assert statuses == {0, 2}


@pytest.mark.filterwarnings("error")
def test_a_damaged_bank_gives_a_character_or_a_clear_error(tmp_path):
    content, rng, outcomes = members(STORED / "body.limberbank"), np.random.default_rng(0), set()
    for _ in range(150):
        try:
            character = Character.of(read_bank(write(tmp_path / "a.limberbank", damaged(content, rng))), None)
            outcomes.add(bool(np.isfinite(character.skeleton.rest_heads).all()))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
