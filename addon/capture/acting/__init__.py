"""Hands and the face: following them through the footage, and adding them to a take."""
