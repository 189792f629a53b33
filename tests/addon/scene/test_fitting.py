"""The demo clip, as tracked, on characters of other builds than the performer's."""

from dataclasses import replace

import bpy
import demo_take
import numpy as np
import pytest
from fit_measures import Skin, knee_pop
from made_rigs import made_rig, skin_with_planks
from made_scenes import open_take, paths
from made_takes import made_take

from limber.addon.scene.armature import add_armature
from limber.addon.scene.body_mesh import add_body
from limber.tracking_core.body.anatomy import ANGLE_NAMES, both_sides
from limber.tracking_core.body.metaballs import Physique
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.body.surface import rest_surface

FRAMES = range(1, 127)
LEGS = both_sides("UpLeg", "Leg", "Foot")


def character(width, **lengths):
    """A fitted body with a trunk and thighs of this many times the usual width, and other lengths likewise."""
    skeleton, widths = Skeleton(), Physique().widths
    skeleton = replace(skeleton, shape=np.log([lengths.get(name, 1) for name in skeleton.anatomy.lengths]))
    widths[[0, 1, 2, 9]] = np.log(width)
    armature = add_armature("character", skeleton, bpy.context.scene.collection)
    add_body(armature, rest_surface(skeleton, Physique(widths), cells=60))
    return armature


@pytest.mark.parametrize(
    "build", [{"width": 1.5}, {"width": 1.2, "thigh": 0.7, "shin": 0.7, "foot": 1.4, "shoulders": 0.8}]
)
def test_hands_stay_out_and_soles_on_the_floor_with_no_knee_pop(scene, build):
    target, source = character(**build), open_take(demo_take.take())
    skin, planted = Skin(target), demo_take.take().performances[0].planted[:, :4].reshape(-1, 2, 2).any(axis=2)
    planted = (planted & np.roll(planted, -1, axis=0))[::5]  # not as it leaves the floor

    def measured(**options):
        bpy.ops.limber.retarget(target=target.name, **options)
        meshes = [skin.at(frame) for frame in FRAMES[::5]]
        return np.mean([skin.hands(mesh)[0].any() for mesh in meshes]), np.array([skin.soles(mesh) for mesh in meshes])

    inside, soles = measured(foot_lock=False)
    assert inside > 0.3
    assert np.abs(soles[planted]).max() > 0.01
    inside, soles = measured()
    assert inside == 0
    assert max(np.abs(soles[planted]).max(), -soles.min()) < 0.01
    ours, theirs = (knee_pop(paths(each, LEGS, FRAMES).reshape(-1, 2, 3, 3)) for each in (target, source))
    assert ours < 1.25 * theirs


def holding(**degrees):
    take = made_take(0.3)
    states = take.performances[0].states
    states[:, 3:] = 0
    states[:, :3] = (0, 0, 0.53 * 1.8)
    for name, angle in degrees.items():
        states[:, [6 + ANGLE_NAMES.index(each) for each in both_sides(name)]] = np.radians(angle)
    return take


def test_a_hand_that_touches_the_performers_thigh_touches_the_characters(scene):
    source, target = open_take(holding(ArmRaise=-90, ElbowBend=15)), character(0.9, shoulders=1.8)
    assert Skin(source).hands(Skin(source).at(5))[1].max() < 0.015
    gaps = []
    for fit_hands in (False, True):
        bpy.ops.limber.retarget(target=target.name, fit_hands=fit_hands)
        inside, gap = Skin(target).hands(Skin(target).at(5))
        gaps.append(gap.max())
    assert not inside.any()
    assert gaps[1] < 0.025 < 0.06 < gaps[0]


def test_hands_that_meet_still_meet(scene):
    source, target = open_take(holding(ArmForward=85, ElbowBend=45)), character(1, shoulders=1.8)
    bpy.ops.limber.retarget(target=target.name)
    theirs, ours = (
        np.linalg.norm(np.diff(paths(each, both_sides("Hand"), [5])[0], axis=0)) for each in (source, target)
    )
    assert theirs < 0.12
    assert ours == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize(("place", "aside"), [("PERFORMER", 0), ("BESIDE", 0.75)])
def test_a_smaller_character_starts_where_the_performer_does_or_beside(scene, place, aside):
    target = skin_with_planks(made_rig("unreal", thigh=0.25, shin=0.25)[0]).parent
    source = open_take()
    source.location = (5, 4, 0)
    bpy.ops.limber.retarget(target=target.name, place=place)
    ours, theirs = paths(target, ["thigh_l", "thigh_r"], [1])[0].mean(axis=0), paths(source, ["Hips"], [1])[0, 0]
    assert (ours - theirs)[:2] == pytest.approx((aside, 0), abs=0.001)
