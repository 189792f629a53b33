"""The one interface to the bundled networks, which are parts of the models that `tools/networks.py` fetches."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ..files import ASSETS
from .graphs import pruned


class Part(NamedTuple):
    """One of Google's models, and the tensors of it that become the outputs, and the inputs if not its own."""

    model: str
    outputs: tuple[int, ...]
    inputs: tuple[int, ...] = ()


# Landmarks, presence, heatmaps, 3D points and last features; then the locator's five maps.
_BODY = (337, 342, 298, 339, 335, 216, 279, 226, 251, 269)
NETWORKS = {
    "person_detector": Part("pose_detection", (441, 429)),  # boxes, and their logits
    "body": Part("pose_landmark_full", _BODY),
    "body_and_mask": Part("pose_landmark_full", (*_BODY, 289)),  # the last tensor before the mask's size is doubled
    "palm_detector": Part("palm_detection_lite", (239, 236)),
    # Landmarks, 3D points, presence, handedness and last features; then three maps.
    "hand": Part("hand_landmark_full", (165, 166, 164, 162, 160, 120, 142, 157)),
    "face_detector": Part("face_detection_short_range", (175, 174)),
    # The face's model is cut where it crops a map about the lips and the eyes, as LiteRT has no operator for that.
    "face": Part("face_landmark_with_attention", (186, 710, 183, 35)),  # landmarks, presence, last features, that map
    # Landmarks of the lips, then of each eye and its iris; then features of the lips and of each eye.
    "face_details": Part("face_landmark_with_attention", (684, 687, 690, 693, 696, 412, 413, 415), (199, 200, 201)),
}
_loading = threading.Lock()


class Network:
    """One single-threaded interpreter. It releases Python's lock, so use one for each thread."""

    def __init__(self, name: str) -> None:
        model = _model(name)
        with _loading, _without_greeting():
            self._interpreter = Interpreter(model_content=model, num_threads=1)
            self._interpreter.allocate_tensors()
        self._inputs = [self._interpreter.tensor(each["index"]) for each in self._interpreter.get_input_details()]
        self._outputs = NETWORKS[name].outputs

    def __call__(self, picture: np.ndarray, low: float, high: float) -> list[Floats]:
        """The outputs, in the order of `NETWORKS`, for RGB bytes that are mapped onto the range `low` to `high`."""
        np.multiply(picture, np.float32((high - low) / 255), out=self._inputs[0]()[0])
        if low:
            np.add(self._inputs[0](), np.float32(low), out=self._inputs[0]())
        return self._run()

    def of_maps(self, maps: Iterable[Floats]) -> list[Floats]:
        """The outputs of a network that begins within its model."""
        for tensor, values in zip(self._inputs, maps, strict=True):
            tensor()[0] = values
        return self._run()

    def _run(self) -> list[Floats]:
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@cache
def _model(name: str) -> bytes:
    part = NETWORKS[name]
    path = ASSETS / "networks" / f"{part.model}.tflite"
    if not path.is_file():
        raise InputError(f"{path}: the network is missing; reinstall Limber, or in a checkout run tools/networks.py")
    return pruned(path.read_bytes(), part.outputs, part.inputs)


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
