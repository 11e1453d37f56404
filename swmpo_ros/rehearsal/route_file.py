"""A route from a table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swmpo_ros.control.mission import MAX_ROUTE_POINTS
from swmpo_ros.control.route import Route
from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats import measures
from swmpo_ros.logs.formats.cells import Cells, split_unit
from swmpo_ros.logs.formats.table import Numbers
from swmpo_ros.support.arrays import Floats

SHORTEST_M, LONGEST_M = 0.5, 20_000.0
_MEASURES = {"x": measures.LENGTH, "y": measures.LENGTH, "yaw": measures.ANGLE}
# As the nodes have it for a goal.
_FARTHEST_M = 1e7
# Two turns, since headings may run from 0 to 2 pi, or be unwrapped a little.
_LARGEST_YAW = 4 * np.pi


@dataclass(frozen=True)
class Itinerary:
    """A route, and which way the robot is to face along it."""

    route: Route
    headings: Floats
    """(n,) NaN where there is none."""

    @property
    def start(self) -> Floats:
        """The pose on the first point: as its heading says, or else facing along the route."""
        first, ahead = self.route.at(np.array([0.0, SHORTEST_M]))
        along = np.arctan2(*(ahead - first)[::-1])
        return np.array([*first, along if np.isnan(self.headings[0]) else self.headings[0]])


def read_route(path: Path) -> Itinerary:
    """Read `x`, `y` and perhaps `yaw`. Rows with neither `x` nor `y` are left out."""
    x, y, yaw = _columns(path)
    given = ~(np.isnan(x) & np.isnan(y))
    points, yaw = np.column_stack([x, y])[given], yaw[given]
    if len(wrong := np.flatnonzero(~(np.abs(points) < _FARTHEST_M).all(axis=1))):
        raise InputError(f"{path}: point {wrong[0] + 1} needs both x and y, finite and in metres")
    if not 2 <= len(points) <= MAX_ROUTE_POINTS:
        raise InputError(f"{path}: a route needs 2 to {MAX_ROUTE_POINTS:,} points")
    if (np.abs(yaw) > _LARGEST_YAW).any():
        raise InputError(f"{path}: yaw is not in radians; if it is in degrees, name it yaw[deg]")
    route = Route(points)
    if not SHORTEST_M <= route.length <= LONGEST_M:
        raise InputError(
            f"{path}: the route is {route.length:.3g} m long, and must be {SHORTEST_M:g} to "
            f"{LONGEST_M:,.0f} m; x and y are in metres, not degrees"
        )
    return Itinerary(route, yaw)


def _columns(path: Path) -> list[Floats]:
    cells = Cells(path, required=["x", "y"])
    names = [split_unit(title)[0].lower() for title in cells.names]
    if names.count("x") != 1 or names.count("y") != 1 or names.count("yaw") > 1:
        raise InputError(f"{path} needs one column x and one column y, and may have one yaw")
    kept = [names.index(name) for name in _MEASURES if name in names]
    table = Numbers(cells, may_be_cut=False, kept=kept)
    if table.cut_off:
        raise InputError(f"{path} is cut off; copy it again")
    columns = [np.full(len(table.values), np.nan)] * len(_MEASURES)
    for index, (title, measure) in enumerate(zip(table.names, _MEASURES.values(), strict=False)):
        size = measures.in_si(table.units[index] or split_unit(title)[1], measure)
        if size is None:
            raise InputError(f"{path}: column {title!r} must be in one of {', '.join(measure)}")
        columns[index] = table.column(index) * size
    return columns
