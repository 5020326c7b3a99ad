"""The camera's picture, ray-cast.

A pixel passes through the stages camera, ground, room, solids, light and sensor. Each stage is a tuple of constants,
set up once a frame, and a branch-free function of one pixel. The CPU calls them from `rows`, and a GPU from `columns`.
Markings are formulas rather than textures, so they are sharp and anti-aliased at any size and with any parameters.
"""
