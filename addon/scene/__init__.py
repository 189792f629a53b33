"""Blender data made from takes: armatures, keys, cameras, meshes, and motion moved onto other rigs."""
