"""The camera's picture, ray-cast one row at a time.

A row passes through the stages camera, ground, room, solids, light and sensor. Each stage is a tuple of constants, set
up once per frame, and a branch-free function of one pixel, which is all that a GPU needs; `rows` holds the CPU loops.
Markings are formulas rather than textures, so they are sharp and anti-aliased at any size and with any parameters.
"""
