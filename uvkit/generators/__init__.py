"""Texture generators: plain tensor-to-tensor modules."""
