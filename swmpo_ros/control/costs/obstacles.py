"""Keep the footprint away from what the LiDAR sees."""

import math
from functools import cache

import numpy as np

from swmpo_ros.control.costs.batch import HIT_COST, Batch
from swmpo_ros.control.scene import INFLUENCE_M, Field
from swmpo_ros.dynamics.states import COS, SIN, VX, VY, X, Y
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.robot import CREEP_SPEED, SQUEEZED_SHARE, Robot
from swmpo_ros.support.arrays import Floats, Ints, Single
from swmpo_ros.support.kernels import kernel
from swmpo_ros.support.outline import Outline

_PROBE_SPACING_M = 0.3
_CREEPING, _SQUEEZED = np.float32(CREEP_SPEED), np.float32(SQUEEZED_SHARE)
_PRESSURE_PER_M = np.float32(0.3)
_ZERO, _ONE, _TOUCHING_M = np.float32(0.0), np.float32(1.0), np.float32(0.01)


def obstacle_cost(batch: Batch) -> Floats:
    """Charge the situations paper's log barrier on the gap to the footprint, and more for a hit."""
    settings = batch.settings
    clearance, squeezing = settings.clearance, batch.guide.squeezing
    barrier, hits = closeness(batch.states, batch.field, batch.robot, clearance, squeezing)
    # The barrier would keep the robot from a goal beside a wall.
    weight = 0.0 if batch.guide.arriving else settings.obstacle_weight
    return np.float32(weight * batch.step) * barrier + np.float32(HIT_COST) * hits


def closeness(
    states: Floats, field: Field, robot: Robot, clearance: float, squeezing: bool = False
) -> tuple[Floats, Floats]:
    """Return each rollout's barrier, and its steps within `clearance` weighted by how soon.

    When `squeezing`, less will do at the sides of a robot that creeps. The barrier is then charged
    by the metre, or waiting before a doorway would be cheaper than creeping through it.
    """
    outline = robot.outline
    shape = (*_shape(outline), np.float32(outline.radius), np.float32(clearance))
    sides = np.array([outline.left, outline.right], np.float32)[: 2 * squeezing]
    return _score(states, field.points, field.distance, field.nearest, *shape, sides)


@cache
def _shape(outline: Outline) -> tuple[Floats, Floats]:
    """Return (edges, 4) starts and vectors, and (n, 2) probes that cover the outline's box.

    The point nearest to the outline is the one nearest to one of the probes.
    """
    counts = [
        max(math.ceil(side / _PROBE_SPACING_M), 2) for side in (outline.length, outline.width)
    ]
    along, across = ((np.arange(count) + 0.5) / count - 0.5 for count in counts)
    probes = (
        outline.centre + (along[:, None] * outline.length + 1j * across * outline.width).ravel()
    )
    edges = np.column_stack([outline.corners, outline.edges])
    return edges.astype(np.complex64).view(np.float32), probes[:, None].astype(np.complex64).view(
        np.float32
    )


@kernel
def _score(
    states: Floats,
    points: Floats,
    distance: Floats,
    nearest: Ints,
    edges: Floats,
    probes: Floats,
    radius: Single,
    clearance: Single,
    sides: Floats,
) -> tuple[Floats, Floats]:
    cells, count = len(distance), states.shape[2]
    middle, per_metre = np.float32(cells / 2), np.float32(1 / CELL_M)
    reach = radius + clearance + INFLUENCE_M + CELL_M
    margin = np.float32(np.abs(probes).sum(axis=1).max() * per_metre + 1)
    barrier, hits = np.zeros(count, np.float32), np.zeros(count, np.float32)
    allowed = clearance
    for row in range(len(states) if len(points) else 0):
        xs, ys = states[row, X], states[row, Y]
        # Earlier hits are surer and leave less time to react.
        urgency = np.float32(1.0 / (1.0 + 0.3 * row) ** 2)
        for lane in range(count if row else 1):
            i, j = xs[lane] * per_metre + middle, ys[lane] * per_metre + middle
            if not (margin <= i < cells - margin and margin <= j < cells - margin):
                continue
            if distance[np.uintp(i), np.uintp(j)] >= reach:
                continue
            cos, sin = states[row, COS, lane], states[row, SIN, lane]
            speed = abs(states[row, VX, lane]) + abs(states[row, VY, lane])
            creeping = len(sides) > 0 and speed < _CREEPING
            squared, aside, last = np.float32(1e6), np.float32(1e6), -1
            for probe in range(len(probes)):
                along, across = probes[probe, 0] * per_metre, probes[probe, 1] * per_metre
                index = nearest[
                    np.uintp(i + cos * along - sin * across),
                    np.uintp(j + sin * along + cos * across),
                ]
                if index >= 0 and index != last:
                    dx, dy = points[index, 0] - xs[lane], points[index, 1] - ys[lane]
                    left = cos * dy - sin * dx
                    gap = _squared_gap(edges, cos * dx + sin * dy, left)
                    squared, last = min(squared, gap), index
                    if creeping and gap < allowed * allowed:
                        aside = min(aside, max(left - sides[0], -left - sides[1]))
            gap = np.sqrt(squared)
            if not row:
                # A robot that starts too close may stay so, but not get closer.
                allowed = min(clearance, max(gap - _TOUCHING_M, _TOUCHING_M))
            elif gap < clearance + INFLUENCE_M:
                pressure = -np.log(max(gap, _TOUCHING_M) / (clearance + INFLUENCE_M))
                barrier[lane] += pressure * (_PRESSURE_PER_M * speed if len(sides) else _ONE)
                squeezed = creeping and aside >= min(_SQUEEZED * clearance, allowed)
                hits[lane] += urgency * (gap < allowed and not squeezed)
    return barrier, hits


@kernel
def _squared_gap(edges: Floats, x: Single, y: Single) -> Single:
    """Return the squared distance from a polygon to a point; zero inside it."""
    least, inside = np.float32(1e6), False
    for edge in range(len(edges)):
        dx, dy, ex, ey = x - edges[edge, 0], y - edges[edge, 1], edges[edge, 2], edges[edge, 3]
        along = min(max((dx * ex + dy * ey) / (ex * ex + ey * ey), _ZERO), _ONE)
        least = min(least, (dx - along * ex) ** 2 + (dy - along * ey) ** 2)
        # Count the edges that a ray along x crosses.
        inside ^= ((dy < _ZERO) != (dy < ey)) & ((dx * ey < dy * ex) == (ey > _ZERO))
    return _ZERO if inside else least
