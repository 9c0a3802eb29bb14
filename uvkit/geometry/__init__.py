"""Cameras, meshes, UV sampling and blending."""
