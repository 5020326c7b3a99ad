"""Where vehicles would touch, and how far one may go behind another."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from anylane.common.compiled import Array
from anylane.worlds.boxes import overlap
from anylane.worlds.town.roads.network import CLEARANCE, LANE, LEAD_IN

_HALF_LENGTH, _HALF_WIDTH = 2.9, 1.35  # of the largest vehicle, with room to spare


def touching(poses: Array) -> tuple[Array, Array]:
    """The pairs among rows of x, y, z, cosine and sine at which two vehicles would, each way round."""
    first, second = KDTree(poses[:, :2]).query_pairs(2 * np.hypot(_HALF_LENGTH, _HALF_WIDTH), output_type="ndarray").T
    x, y, z, cos, sin = np.ascontiguousarray(poses.T[:5], np.float32)
    boxes = ((cos[each], sin[each], _HALF_LENGTH, _HALF_WIDTH) for each in (first, second))
    kept = overlap(x[second] - x[first], y[second] - y[first], *boxes) & (abs(z[second] - z[first]) < CLEARANCE)
    return np.append(first[kept], second[kept]), np.append(second[kept], first[kept])


def tabulate(passages: Array, poses: Sequence[Array]) -> tuple[Array, Array]:
    """A network's `pairs` and `limits`. It fills in `passages`, whose `poses` are a metre apart from `-LEAD_IN` on."""
    assert passages.dtype == LANE
    if not len(passages):
        return np.zeros(1, np.int32), np.zeros(1, np.float32)
    count, sizes = len(passages), np.array([len(each) - LEAD_IN for each in poses])
    owner = np.repeat(np.arange(count), sizes + LEAD_IN)
    along = np.concatenate([np.arange(-LEAD_IN, size) for size in sizes])
    mine, theirs = (np.append(each, np.arange(len(owner))) for each in touching(np.concatenate(poses)))
    mine, theirs = mine[along[theirs] >= 0], theirs[along[theirs] >= 0]
    # Both ways round, so that either of two vehicles can look up the other's limit
    codes = owner[mine] * count + owner[theirs]
    one_way = np.unique(codes)
    follower, leader = np.divmod(every := np.union1d(one_way, one_way % count * count + one_way // count), count)

    starts = np.cumsum(sizes[leader]) - sizes[leader]
    limits = np.full(sizes[leader].sum(), np.inf, np.float32)
    np.minimum.at(limits, starts[np.searchsorted(every, codes)] + along[theirs], along[mine].astype(np.float32) - 1)
    for table in np.split(limits, starts[1:]):  # the leader still has the rest of its way to go
        np.minimum.accumulate(table[::-1], out=table[::-1])

    graph = coo_array((np.ones(len(every)), (follower, leader)), (count, count))
    passages["junction"] = junction = connected_components(graph, directed=False)[1]
    members = np.bincount(junction)
    passages["column"][np.argsort(junction, kind="stable")] = np.concatenate([np.arange(each) for each in members])
    passages["row"] = (np.cumsum(members**2) - members**2)[junction] + passages["column"] * members[junction]
    pairs = np.full((members**2).sum(), -1, np.int32)
    pairs[passages["row"][follower] + passages["column"][leader]] = starts
    return pairs, limits
