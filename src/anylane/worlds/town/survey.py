"""Scenes for learning to see: cars on and beside their routes, which other vehicles partly hide."""

import numpy as np

from anylane.common.compiled import Array
from anylane.worlds.town import route
from anylane.worlds.town.world import TownWorld

DECOYS = 4
# Each pair is an offset in m and an angle in rad.
_LOST_SHARE, _USUAL_DEVIATION, _LOST_REACH = 0.25, (0.5, 0.12), (2.2, 0.8)
_PASSAGE_SHARE, _OPENING_SHARE = 0.6, 0.05  # at the opening, the route begins ahead of the car
_PITCH = 5.0


def scatter(world: TownWorld, rng: np.random.Generator) -> Array:
    """On a world that has begun its episodes. Returns the labels."""
    count, drawn, lanes = world.num_envs, world.sampler.records, world.town.network.lanes
    is_passage = lanes["junction"] >= 0
    weights = lanes["length"] / np.bincount(is_passage, lanes["length"])[is_passage.astype(int)]
    weights *= np.where(is_passage, _PASSAGE_SHARE, 1 - _PASSAGE_SHARE)
    chosen = rng.choice(len(lanes), count, p=weights / weights.sum())
    drawn["start_offset"], drawn["start_angle"], drawn["random_forks"] = 0, 0, 1
    world.place(chosen, rng.random(count) * lanes["length"][chosen])

    # From the route's start, to where its second and third waypoints are the nearest
    each, places = (
        world.all[:, None],
        np.column_stack([rng.uniform(0.2, 1.2, count), rng.uniform(0, 6, (count, DECOYS))]),
    )
    places[rng.random(count) < _OPENING_SHARE, 0] *= -0.8
    before = places.clip(0).astype(int)
    near, far = world.routes[each, before], world.routes[each, before + 1]
    poses = near + (places - before)[..., None] * (far - near)
    usual, lost = rng.normal(0, _USUAL_DEVIATION, (count, 2)), _LOST_REACH * rng.uniform(-1, 1, (count, 2))
    own = np.where(rng.random((count, 1)) < _LOST_SHARE, lost, usual)
    is_across = rng.random((count, DECOYS)) < 0.7
    right = np.column_stack([own[:, 0], is_across * rng.normal(0, 6, (count, DECOYS))])
    turned = np.column_stack([own[:, 1], is_across * rng.uniform(-np.pi, np.pi, (count, DECOYS))])
    along = np.arctan2(poses[..., route.SIN], poses[..., route.COS])
    x, y = poses[..., route.X] + right * np.sin(along), poses[..., route.Y] - right * np.cos(along)
    heading = along - turned
    world.cars["x"], world.cars["y"], world.cars["heading"] = x[:, 0], y[:, 0], heading[:, 0]
    world.referee(world.all, np.zeros(count, bool))

    is_clear = np.hypot(x[:, 1:] - x[:, :1], y[:, 1:] - y[:, :1]) > _PITCH
    boxes, size = world.boxes[:, 0, 1 : 1 + DECOYS], rng.random((count, DECOYS))
    boxes["x"], boxes["y"], boxes["cos"], boxes["sin"] = (
        x[:, 1:],
        y[:, 1:],
        np.cos(heading[:, 1:]),
        np.sin(heading[:, 1:]),
    )
    boxes["half_length"], boxes["half_width"] = is_clear * (1.85 + 0.7 * size), is_clear * (0.85 + 0.3 * size)
    world.cars["vehicles"] = 1 + rng.integers(DECOYS + 1, size=count)
    return world.labels.copy()
