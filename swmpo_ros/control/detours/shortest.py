"""The shortest way over a field's cells that keeps away from its points."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from swmpo_ros.control.route import corners_of
from swmpo_ros.control.scene import Field
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.support.arrays import Floats

_PREFERRED_EXTRA_GAP_M = 0.45
_NEIGHBOURS = ((1, 0), (0, 1), (1, 1), (1, -1))


def shortest_way(
    field: Field, start: Floats, span: Floats, radius: float, max_detour: float
) -> Floats | None:
    """Return the corners of a way for a disc, from `start` to the end of `span`, or None."""
    box = np.array([span.min(axis=0) - max_detour, span.max(axis=0) + max_detour])
    (left, right), (bottom, top) = field.cells(box)
    gap = field.distance[left : right + 1, bottom : top + 1] - radius
    rows, columns = field.cells(np.array([start, span[-1]]))
    rows, columns = rows - left, columns - bottom
    if not (0 <= rows[0] < gap.shape[0] and 0 <= columns[0] < gap.shape[1]):
        return None
    source, target = np.ravel_multi_index((rows, columns), gap.shape)
    # A robot that is already too close may still move away.
    passable = gap >= min(CELL_M / 2, gap.flat[source], gap.flat[target])
    price = 1.0 + 4.0 * np.maximum(1.0 - gap / _PREFERRED_EXTRA_GAP_M, 0.0) ** 2
    number = np.pad(
        np.where(passable, np.arange(gap.size).reshape(gap.shape), -1), 1, constant_values=-1
    )
    here, edges = number[1:-1, 1:-1], []
    for down, across in _NEIGHBOURS:
        there = np.roll(number, (-down, -across), axis=(0, 1))[1:-1, 1:-1]
        both = (here >= 0) & (there >= 0)
        length = np.hypot(down, across) * (price[both] + price.flat[there[both]])
        edges.append((length, here[both], there[both]))
    lengths, tails, heads = (np.concatenate(column) for column in zip(*edges, strict=True))
    graph = coo_matrix((lengths, (tails, heads)), (gap.size, gap.size))
    _, previous = dijkstra(graph, directed=False, indices=target, return_predecessors=True)
    if previous[source] < 0:
        return None
    chain = [source]
    while chain[-1] != target:
        chain.append(previous[chain[-1]])
    cells = np.column_stack(np.unravel_index(chain, gap.shape)) + np.array([left, bottom])
    way = (cells + 0.5) * CELL_M - field.half_size
    return way[corners_of(way, CELL_M)][:-1]
