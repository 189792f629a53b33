"""Rendered templates of a body, and what is learned from them."""
