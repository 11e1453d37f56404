"""The cells around the robot, and what each source says of them, read again only as it changes."""

import numpy as np
from scipy.ndimage import maximum_filter

from swmpo_ros.modes.core.tracker import Advice
from swmpo_ros.modes.robot.places import CELL_M, LivePlaces, StoredPlaces
from swmpo_ros.support.arrays import Floats, Ints
from swmpo_ros.support.kernels import kernel
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.strokes import REACH_M
from swmpo_ros.terrain.tiles import Extent

# The grid reaches at least 12 m from the robot, and moves in jumps so that it can be cached.
WINDOW_CELLS = 112
_JUMP_M = 4.0
_HALF_M = WINDOW_CELLS * CELL_M / 2.0
_OFFSETS = (np.indices((WINDOW_CELLS, WINDOW_CELLS)).reshape(2, -1).T.copy() + 0.5) * CELL_M
_ROWS = np.arange(WINDOW_CELLS**2).reshape(WINDOW_CELLS, WINDOW_CELLS)
# The map's warnings reach this many of our cells beyond the live places' own slippery ground.
_WARNING_CELLS = 7
# The corner of a square that is turned against ours lies this much further out.
_TURNED = 1.5
# The map changes only behind the robot.
_STEPS_BETWEEN_WARNINGS = 10


def window_origin(position: Floats) -> Floats:
    """Return the corner of the window for a robot at a (2,) position."""
    return np.rint(position / _JUMP_M) * _JUMP_M - _HALF_M


class Window:
    """Holds for one origin and one anchor. Its arrays have a row for each cell."""

    def __init__(self, origin: Floats, live: LivePlaces, site: Site | None) -> None:
        self.origin, self.anchor = origin, site.anchor if site else None
        self._places = live
        self._centres = origin + _OFFSETS
        self._on_map = site.on_map(self._centres) if site else self._centres
        self._live = live.advise(self._on_map)
        self._painted: list[Floats] = []
        self._stored: Advice | None = None
        self._warnings: tuple[Ints, Floats] | None = None
        self._steps = 0

    def note_painted(self, path: Floats) -> None:
        """Take the (n, 2) path along which the live places have just changed."""
        self._painted.append(path)
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_WARNINGS == 0:
            self._warnings = None

    @property
    def neglected(self) -> bool:
        """Whether it has not been read for so long that a new one is cheaper."""
        return len(self._painted) > _STEPS_BETWEEN_WARNINGS

    def live(self) -> Advice:
        """Return what the live places say. The arrays stay the window's own."""
        for path in self._painted:
            rows = _rows_around(path, self.origin, _TURNED * (REACH_M + CELL_M))
            self._places.revise(self._live, self._on_map, rows)
        self._painted.clear()
        return self._live

    def stored(self, places: StoredPlaces) -> Advice:
        """Return what the stored predicates say."""
        self._stored = self._stored or places.advise(self._centres)
        return self._stored

    def warnings(self, site: Site) -> tuple[Ints, Floats]:
        """Return the rows that only the map knows to be slippery, and its speed for each."""
        if self._warnings is None:
            x, y = (self._on_map[0] + self._on_map[-1]) / 2.0
            rows, speeds = site.warnings(self._on_map, Extent.around(x, y, _TURNED * _HALF_M))
            if len(rows):
                live = self.live()
                felt = site.slippery_modes[live.successor[:, 0]] & (live.confidence > 0.0)
                unfelt = ~maximum_filter(felt[_ROWS], 2 * _WARNING_CELLS + 1).ravel()[rows]
                rows, speeds = rows[unfelt], speeds[unfelt]
            self._warnings = rows, speeds
        return self._warnings

    def rows_near(self, position: Floats, distance: float) -> Ints:
        """Return the rows whose centres are within a distance of a (2,) position."""
        rows = _rows_around(position[None], self.origin, distance)
        return rows[np.hypot(*(self._centres[rows] - position).T) < distance]


@kernel
def _rows_around(positions: Floats, origin: Floats, margin: float) -> Ints:
    """Return the rows of the rectangle round the known ones of (n, 2) positions."""
    first, end = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for axis in range(2):
        least = (np.nanmin(positions[:, axis]) - origin[axis] - margin) / CELL_M
        greatest = (np.nanmax(positions[:, axis]) - origin[axis] + margin) / CELL_M + 1.0
        if least < WINDOW_CELLS and greatest > 0.0:
            first[axis], end[axis] = int(max(least, 0.0)), int(min(greatest, WINDOW_CELLS))
    return _ROWS[first[0] : end[0], first[1] : end[1]].flatten()
