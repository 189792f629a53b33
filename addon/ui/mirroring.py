"""Blender's side of live capture: the target and a small picture follow the worker's board."""

from contextlib import ExitStack
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.body.articulation import POSITION
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT, Skeleton
from ...tracking_core.errors import InputError
from ..capture.acting.mask import load_mask
from ..capture.files import describe
from ..capture.live.board import Board, Wish
from ..scene.keying import Keys
from ..scene.posing import Posing, insert_keys
from ..scene.retarget.puppet import Puppet, curves_from
from ..scene.takes import add_character
from .inputs import bone_map_of, present
from .inset import Inset
from .retargeting import options_of
from .state import current


class Mirroring(ExitStack):
    """Within its `with` block. Leaving that has the target back as it was, and so has every save."""

    def __init__(self, board: Path, is_photograph: bool = False) -> None:
        super().__init__()
        self._board, self._posing, self._inset = Board(board), Posing(), Inset()
        self._shown: np.ndarray | None = None
        self._start: np.ndarray | None = None  # where the performer's hips were first seen
        self._puppet: Puppet | None = None
        self._options = options_of(bpy.context.scene)
        settings = bpy.context.scene.limber
        if not present(settings.target):
            settings.target = add_character(bpy.context.scene, Skeleton(DEFAULT_HEIGHT), load_mask())
        self._puppet_now()  # A rig that cannot be posed is refused before the camera is opened.
        self.callback(self._let_go)
        if not is_photograph:
            current.live = self
            bpy.app.handlers.save_pre.append(self._put_back)
            self._inset.open()

    @property
    def is_recording(self) -> bool:
        return self._board.wish == Wish.RECORD

    def record(self) -> None:
        self._board.wish = Wish.RECORD

    def stop(self) -> None:
        self._board.wish = Wish.STOP
        self._let_go()

    def read(self) -> bool:
        """Whether there is news, and anyone has been seen."""
        if (shown := self._board.news()) is None:
            return False
        width, height = shown["picture_size"]
        self._inset.show(shown["picture"][:height, :width])
        self._shown = shown if shown["known"].any() else None
        if self._start is None and shown["known"][0]:
            self._start = shown["state"][POSITION]
        return self._shown is not None

    def update(self) -> None:
        if self._board.wish == Wish.STOP:
            self._let_go()
        elif self.read():
            try:
                if keys := self._keys():
                    self._posing.show(keys)
            except InputError as error:  # A new target that cannot be posed is no reason to end a recording.
                current.error = describe(error)

    def key_pose(self) -> None:
        scene = bpy.context.scene
        if not (keys := self._keys()):
            raise InputError("There is no pose to key: nobody has been seen yet, or there is no target")
        self._put_back()
        insert_keys(keys, scene.frame_current)
        current.note = f"Keyed {keys.owner.name!r} on frame {scene.frame_current}"

    def _keys(self) -> Keys | None:
        if (shown := self._shown) is None or not (puppet := self._puppet_now()):
            return None
        has_body, *has_hands, has_face = shown["known"]
        fingers = [angles if is_known else None for angles, is_known in zip(shown["fingers"], has_hands, strict=True)]
        body = Skeleton(float(shown["height"]), shown["shape"]), shown["state"]
        curves = curves_from(fingers, shown["face"] if has_face else None)
        return puppet.keys(body if has_body else None, np.zeros(3) if self._start is None else self._start, curves)

    def _puppet_now(self) -> Puppet | None:
        """The user may choose another target or other parts, or undo, at any time."""
        scene = bpy.context.scene
        target, options = present(scene.limber.target), options_of(scene)
        if not target or target.mode == "EDIT":
            self._puppet = None
        elif not (self._puppet and self._puppet.is_for(target) and options == self._options):
            self._put_back()
            self._puppet, self._options = Puppet(target, bone_map_of(target), options), options
        return self._puppet

    def _put_back(self, *_: object) -> None:
        self._posing.put_back()

    def _let_go(self) -> None:
        if current.live is self:
            current.live = None
            bpy.app.handlers.save_pre.remove(self._put_back)
            self._inset.close()
            self._put_back()
            bpy.context.scene.frame_set(bpy.context.scene.frame_current)
