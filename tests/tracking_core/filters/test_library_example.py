from pathlib import Path

import pytest


def test_the_manual_s_example_does_what_it_says():
    page = (Path(__file__).parents[3] / "docs" / "library.md").read_text("utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["errors"]["Kalman"] == pytest.approx(8, abs=1)
    assert names["errors"]["MultipleHypotheses"] < 0.15
