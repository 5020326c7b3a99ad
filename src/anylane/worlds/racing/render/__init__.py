"""Draws what CarRacing-v3 shows, at any size.

That draws on a canvas of 1000 x 800 and shrinks it. Here each pixel gets the exact share of it that a shape covers, so
nothing larger is drawn, and a small frame is what area resizing would make of a large one.
"""
