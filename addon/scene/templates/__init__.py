"""Rendering a skinned character into a bank of templates. `rendering.render_bank` is the way in."""
