"""Seeded sequences of what animators do. Whatever Limber does among them, nothing of theirs is lost or moved."""

import os
import random
from functools import partial

import bpy
import numpy as np
import pytest
from made_rigs import made_rig
from made_scenes import TOUCHES, apply_transform, content_of, open_take, pin_hand, push_down, solve_again
from made_takes import made_take

from limber.addon.scene.armature import select_only
from limber.addon.scene.keying import curves_of
from limber.addon.scene.sequence import has_polish
from limber.addon.ui.take_properties import is_tracked

SEEDS = range(int(os.environ.get("LIMBER_SESSIONS", "3")))
FRAMES = (3, 12, 20, 28, 45)
BONES = {True: ("Hips", "RightFoot", "LeftHand"), False: ("pelvis", "foot_r", "hand_l")}


def armatures(tracked=None):
    found = [item for item in bpy.context.scene.objects if item.type == "ARMATURE"]
    return sorted((item for item in found if tracked in (None, is_tracked(item))), key=lambda item: item["tag"])


def motions():
    """By tag, (FRAMES, BONES, 3)."""
    found = {item["tag"]: [] for item in armatures()}
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        for item in armatures():
            found[item["tag"]].append([item.matrix_world @ item.pose.bones[b].head for b in BONES[is_tracked(item)]])
    return {tag: np.array(rows) for tag, rows in found.items()}


def layout():
    """The objects' names and places, and where their strips lie."""
    return {
        (item.name, np.array(item.matrix_basis).tobytes(), place)
        for item in bpy.context.scene.objects
        for place in [None, *((strip.frame_start, strip.frame_end) for strip in strips_of(item))]
    }


def strips_of(item):
    return [strip for track in item.animation_data.nla_tracks for strip in track.strips] if item.animation_data else []


def users_work():
    """The content of each action that the user has worked on, and that saving would keep."""
    return {action.name: content_of(action) for action in bpy.data.actions if action.users and "worked" in action}


class Animator:
    """Its own notes are custom properties, which undo and saving treat like the rest: `tag` tells armatures apart, and
    `follows` has the tags of all the takes that a rig was given."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.tags, self.undoable = random.Random(seed), folder, 0, 0

    def tagged(self, item):
        item["tag"] = self.tags = self.tags + 1
        return item

    def pick(self, tracked=None, animated=False):
        found = [item for item in armatures(tracked) if curves_of(item) or not animated]
        item = self.random.choice(found) if found else None
        print(item and item["tag"], end=" ")  # The log of a failure tells who did what.
        return item

    def by_limber(self, work, changes=None, solved=None):
        """`changes` is given a new motion. With `solved`, only its hand and those of its followers may move."""
        before, placed, kept = motions(), layout(), users_work()
        work()
        assert layout() >= placed
        assert users_work().items() >= kept.items()
        after = motions()
        for item in (item for item in armatures() if item["tag"] in before and item != changes):
            moved = np.linalg.norm(after[item["tag"]] - before[item["tag"]], axis=-1).max(axis=0)
            related = solved and (item == solved or str(solved["tag"]) in item.get("follows", "").split())
            assert (moved[:2].max() < 0.03 and moved[2] < 0.5) if related else moved.max() < 1e-4, (item["tag"], moved)
        for action in bpy.data.actions:
            if action.name not in kept:
                action.pop("worked", None)  # Limber's copy of it

    def track(self):
        if len(armatures(tracked=True)) < 3:
            self.by_limber(lambda: self.tagged(open_take(made_take(1))))

    def retarget(self, operator=bpy.ops.limber.retarget):
        source, target = self.pick(tracked=True), self.pick(tracked=False)
        if source:
            options = {"root_motion": self.random.choice(["HIPS", "ROOT", "IN_PLACE"])}
            self.by_limber(lambda: operator(source=source.name, target=target.name, **options), target)
            target["follows"] = f"{target.get('follows', '')} {source['tag']}"

    def append(self):
        if all(curves_of(item) or strips_of(item) for item in armatures(tracked=False)):
            self.retarget(partial(bpy.ops.limber.append, frame=self.random.randint(15, 40)))

    def loop(self):
        self.retarget(bpy.ops.limber.make_loop)

    def polish(self):
        if (item := self.pick(tracked=False, animated=True)) and not has_polish(item):
            self.by_limber(lambda: bpy.ops.limber.add_polish(armature=item.name))
            item.pose.bones["hand_l"].keyframe_insert("rotation_quaternion")
            item.animation_data.action["worked"] = True

    def export(self):
        if item := self.pick(animated=True):
            self.by_limber(lambda: bpy.ops.limber.export(filepath=str(self.folder / "a.glb"), armature=item.name))

    def solve(self):
        if source := self.pick(tracked=True):
            self.by_limber(lambda: pin_hand(source, self.random.choice([12, 20]), self.random.uniform(0.03, 0.08)))
            self.by_limber(lambda: solve_again(source), solved=source)

    def rename(self):
        item = self.pick()
        for block in (item, item.data, item.animation_data and item.animation_data.action):
            if block and self.random.random() < 0.7:
                block.name = self.random.choice(["walk", "Hero", 'a"b'])

    def duplicate(self):
        if len(armatures()) < 6:
            select_only(self.pick())
            bpy.context.preferences.edit.use_duplicate_action = self.random.random() < 0.5
            bpy.ops.object.duplicate(linked=not is_tracked(bpy.context.object) and self.random.random() < 0.5)
            self.tagged(bpy.context.object)

    def delete(self):
        if item := self.pick(tracked=True):
            select_only(item)
            bpy.ops.object.delete()

    def edit(self):
        if item := self.pick(animated=True):
            TOUCHES[self.random.choice(["key", "marker", "asset"])](item)
            item.animation_data.action["worked"] = True

    def push_down(self):
        if (item := self.pick(animated=True)) and item.animation_data.action_blend_type == "REPLACE":
            push_down(item, None if is_tracked(item) else self.random.randint(1, 20))

    def move(self):
        item = self.pick()
        item.location.x, item.rotation_euler.z = self.random.uniform(-5, 5), self.random.uniform(-3, 3)
        bpy.context.view_layer.update()
        if item.data.users == 1 and self.random.random() < 0.6:
            apply_transform(item, scale=False)  # Blender's own Apply Scale spoils the location keys.

    def undo(self):
        if self.undoable:
            bpy.ops.ed.undo()
            self.undoable = 0

    def reopen(self):
        before, kept = motions(), users_work()
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "shot.blend"))
        assert users_work() == kept
        for tag, motion in motions().items():
            assert motion == pytest.approx(before[tag], abs=1e-5), tag
        self.undoable = -1


DEEDS = {"solve": 5, "retarget": 3, "move": 3, "edit": 3, "rename": 2, "duplicate": 2, "push_down": 2}
DEEDS |= {"track": 1, "delete": 0.5, "undo": 1.5, "reopen": 1, "append": 1.5, "loop": 0.7, "polish": 1, "export": 0.5}


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_or_moved(scene, tmp_path, seed):
    animator = Animator(seed, tmp_path)
    for scheme in ({}, {"thigh": 0.3, "y_up": True}):
        animator.tagged(made_rig("unreal", **scheme)[0])
    scene.limber.set_up_scene = False
    bpy.ops.ed.undo_push()
    for deed in ["track", "retarget", *animator.random.choices(list(DEEDS), DEEDS.values(), k=40)]:
        print(deed, end=" ")
        getattr(animator, deed)()
        if deed != "undo":
            bpy.ops.ed.undo_push(message=deed)
            animator.undoable += 1
