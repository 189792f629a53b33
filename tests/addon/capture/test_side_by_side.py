import time

import pytest

from limber.addon.capture.tasks.side_by_side import side_by_side
from limber.addon.capture.tasks.threads import ahead
from limber.tracking_core.errors import InputError
from limber.tracking_core.progress import ignore


def test_results_keep_their_order():
    assert side_by_side([lambda _, n=n: time.sleep(0.01 * (3 - n)) or n for n in range(4)], ignore) == [0, 1, 2, 3]
    assert list(ahead(iter(range(9)))) == list(range(9))


def test_one_fault_ends_the_others():
    def endless(report):
        while True:
            report(0.5)
            time.sleep(0.001)

    def faulty(_):
        raise InputError("this view")

    with pytest.raises(InputError, match="this view"):
        side_by_side([faulty, endless], ignore)
