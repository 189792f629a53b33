"""From masks and depth pictures to the outlines and point clouds that evidence reads."""
