"""Whether two rectangles overlap."""

from typing import Any

from anylane.common.compiled import inlined


@inlined
def overlap(east: Any, north: Any, first: tuple[Any, ...], second: tuple[Any, ...]) -> Any:
    """By the separating axis test, for numbers or for arrays.

    The second lies that far from the first. Each is the cosine and sine of its heading, and half its length and width.
    """
    (cos, sin, length, width), (other_cos, other_sin, other_length, other_width) = first, second
    along, across = abs(cos * other_cos + sin * other_sin), abs(sin * other_cos - cos * other_sin)
    return (
        (abs(east * cos + north * sin) < length + other_length * along + other_width * across)
        & (abs(east * sin - north * cos) < width + other_length * across + other_width * along)
        & (abs(east * other_cos + north * other_sin) < other_length + length * along + width * across)
        & (abs(east * other_sin - north * other_cos) < other_width + length * across + width * along)
    )
