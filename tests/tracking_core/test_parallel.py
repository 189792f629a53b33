import threading

import pytest

from limber.tracking_core import products
from limber.tracking_core.parallel import in_parallel


@pytest.mark.parametrize("has_blas", [True, False])
def test_work_stays_in_order_and_off_threads_without_blas(monkeypatch, has_blas):
    monkeypatch.setattr(products, "HAS_BLAS", has_blas)
    items, threads = zip(*in_parallel(lambda item: (item, threading.get_ident()), range(20)), strict=True)
    assert items == tuple(range(20))
    assert (set(threads) == {threading.get_ident()}) != has_blas
