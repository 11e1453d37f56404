"""Doorways and corridors: places with something on both sides, and just room to pass."""

import numpy as np

from swmpo_ros.control.route import Route
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.support.arrays import Floats, Ints, Points

# A way round is searched for on a grid, so it needs this much more room than the robot does.
_GRID_ALLOWANCE_M = 2.5 * CELL_M
_ABREAST_M = 0.2
_TANGENT_CELLS = 3


def shifts_to_the_middle(
    way: Floats, run: Ints, obstacles: Floats, tightest: float, radius: float
) -> Points | None:
    """Return how the `run` of a way's points must move, or None if it is no passable narrow.

    `tightest` and `radius` are half the width that the robot needs at a creep, and at speed.
    """
    left, right, leftwards = _room_beside(way, run, obstacles)
    width = left + right
    narrow = width < 2.0 * radius + _GRID_ALLOWANCE_M
    if not narrow.any() or width.min() < 2.0 * tightest:
        return None
    aside = np.interp(run, run[narrow], (left[narrow] - right[narrow]) / 2.0)
    return aside * leftwards


def fits(corners: Floats, obstacles: Floats, tightest: float) -> bool:
    """Say whether a way that was found on the grid has room all along it."""
    route = Route(corners)
    way = route.at(np.arange(0.0, route.length + CELL_M, CELL_M))
    left, right, _ = _room_beside(way, np.arange(len(way)), obstacles)
    return bool((left + right).min() >= 2.0 * tightest)


def _room_beside(way: Floats, run: Ints, obstacles: Floats) -> tuple[Floats, Floats, Points]:
    """Return the metres to the left and to the right of each point, and its unit left."""
    places, things = way @ np.array([1, 1j]), obstacles @ np.array([1, 1j])
    behind, ahead = np.clip([run - _TANGENT_CELLS, run + _TANGENT_CELLS], 0, len(places) - 1)
    headings = np.exp(1j * np.angle(places[ahead] - places[behind]))
    seen = (things - places[run, None]) / headings[:, None]
    abreast = np.abs(seen.real) < _ABREAST_M
    left = np.min(seen.imag, axis=1, where=abreast & (seen.imag >= 0.0), initial=np.inf)
    right = np.min(-seen.imag, axis=1, where=abreast & (seen.imag < 0.0), initial=np.inf)
    return left, right, 1j * headings
