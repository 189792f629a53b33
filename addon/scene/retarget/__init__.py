"""Moving an animation from one humanoid armature to another. `passes.retarget` is the way in."""
