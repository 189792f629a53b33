"""The one interface to the bundled networks. `tools/networks.py` lists them, and the outputs of each."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ..files import ASSETS

_loading = threading.Lock()


class Network:
    """One single-threaded interpreter with one input. It releases Python's lock, so use one for each thread."""

    def __init__(self, name: str) -> None:
        path = ASSETS / "networks" / f"{name}.tflite"
        if not path.is_file():
            raise InputError(
                f"{path}: the network is missing; reinstall Limber, or in a checkout run tools/networks.py"
            )
        with _loading, _without_greeting():
            self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, picture: np.ndarray, low: float, high: float) -> list[Floats]:
        """The outputs, in the order of that list, for RGB bytes that are mapped onto the range `low` to `high`."""
        np.multiply(picture, np.float32((high - low) / 255), out=self._input()[0])
        if low:
            np.add(self._input(), np.float32(low), out=self._input())
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT announces its delegate on the standard error, from C++, and has no setting against it."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
