"""Duckietown: a two-wheeled robot with a camera, on taped tiles."""
