from dataclasses import replace

import numpy as np
import pytest
from made_takes import made_take

from limber.addon.capture.store import take_schema
from limber.addon.capture.store.take_schema import take_from, take_table
from limber.tracking_core.body.anatomy import HUMAN
from limber.tracking_core.body.articulation import Angle

TAKE = made_take(0.2)


def test_a_take_opens_on_a_body_with_one_more_angle_and_another_order(monkeypatch):
    table = take_table(TAKE, ())
    angles = (Angle("HeadWobble", {"Head": (0, 1, 0)}, -9, 9, 0, 3), *HUMAN.angles[::-1])
    monkeypatch.setitem(take_schema.BODIES, "human", replace(HUMAN, angles=angles))
    (old,), (new,) = TAKE.performances, take_from(table)[0].performances
    assert new.states.shape[1] == old.states.shape[1] + 1
    np.testing.assert_allclose(new.skeleton.pose(new.states).markers, old.skeleton.pose(old.states).markers, atol=1e-12)


@pytest.mark.parametrize("name", ["states", "planted", "confidence"])
def test_an_array_of_another_length_is_refused(name):
    table = take_table(TAKE, ())
    table["people"][0][name]["values"] = table["people"][0][name]["values"][1:]
    with pytest.raises(ValueError, match="shape"):
        take_from(table)
